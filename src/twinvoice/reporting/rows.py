"""Typed results as the rows of results.csv and timings.csv."""

from collections.abc import Mapping

import numpy as np

from twinvoice.evaluation.results import Result, TimeTable, spelled
from twinvoice.evaluation.timing import SystemTimes, Times
from twinvoice.reporting.formats import csv_text

Row = dict[str, str | int | float | bool | None]


def rows_to_csv(rows: list[Row]) -> str:
    return csv_text([rows[0].keys() if rows else ["corpus"], *(row.values() for row in rows)])


def percentages(result: Result) -> tuple[float, float, float]:
    """The figure and the ends of its interval."""
    low, high = result.estimate.interval
    return round(100 * result.estimate.value, 4), round(100 * low, 4), round(100 * high, 4)


def result_row(result: Result) -> Row:
    value, low, high = percentages(result)
    return {
        "table": result.table,
        "system": result.system,
        "subset": result.subset,
        "condition": result.condition,
        "metric": result.metric,
        "value": value,
        "ci_low": low,
        "ci_high": high,
        "n": result.estimate.n,
        "published": result.published,
        "variant": spelled(result.variant),
        "segments": result.segments,
        "errors": result.errors,
    }


def time_ratio(table: TimeTable, timed: Mapping[str, SystemTimes], system: str, step: str) -> float | None:
    """Of the medians, to the table's reference system if that was timed."""
    if table.reference not in timed:
        return None
    return round(float(np.median(timed[system].of(step)) / np.median(timed[table.reference].of(step))), 4)


def timing_rows(table: TimeTable, times: Times) -> list[Row]:
    """Of the main reading."""
    rows: list[Row] = []
    for system, own in (timed := times.under({})).items():
        for step in own.steps:
            seconds = own.of(step)
            paper = table.published.get(system) if step == "total" else None
            rows.append(
                {
                    "table": table.name,
                    "system": system,
                    "step": step,
                    "seconds": round(float(np.median(seconds)), 6),
                    "fastest": round(float(seconds.min()), 6),
                    "slowest": round(float(seconds.max()), 6),
                    "ratio": time_ratio(table, timed, system, step),
                    "published": paper,
                    "published_ratio": paper and round(paper / table.published[table.reference], 4),
                    "repeats": len(seconds),
                    "speakers": times.speakers,
                    "audio_seconds": times.audio_seconds,
                    "hardware": times.hardware,
                }
            )
    return rows
