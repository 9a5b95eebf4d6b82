"""Typed results as the rows of results.csv, verdicts.csv and timings.csv."""

from dataclasses import dataclass
from math import exp

import numpy as np

from twinvoice.evaluation.claims import Claim, Finding
from twinvoice.evaluation.results import Result, TimeTable, spelled
from twinvoice.evaluation.timing import STEPS, Times

Row = dict[str, str | int | float | bool | None]


@dataclass(frozen=True)
class Verdict:
    paper: int
    claim: Claim
    repeat: int
    finding: Finding

    def shown(self, value: float) -> float:
        """An effect or a margin, in points or as a ratio."""
        return round(exp(value) if self.claim.unit == "ratio" else 100 * value, 4) + 0.0

    @property
    def figures(self) -> tuple[float, float, float]:
        """The effect and the ends of its interval."""
        low, high = self.finding.effect.interval
        return self.shown(self.finding.effect.value), self.shown(low), self.shown(high)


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
    }


def verdict_row(verdict: Verdict) -> Row:
    claim, (effect, low, high) = verdict.claim, verdict.figures
    return {
        "claim": claim.name,
        "repeat": verdict.repeat,
        "paper": verdict.paper,
        "text": claim.text,
        "verdict": verdict.finding.verdict,
        "comparison": verdict.finding.comparison,
        "unit": claim.unit,
        "timed": claim.timed,
        "effect": effect,
        "ci_low": low,
        "ci_high": high,
        "margin": verdict.shown(claim.margin),
    }


def time_ratio(table: TimeTable, times: Times, system: str, step: str = "total") -> float | None:
    """Of the medians, to the table's reference system if that was timed."""
    if table.reference not in times.seconds:
        return None
    return round(float(np.median(times.of(system, step)) / np.median(times.of(table.reference, step))), 4)


def timing_rows(table: TimeTable, times: Times) -> list[Row]:
    rows: list[Row] = []
    for system in times.seconds:
        for step in (*STEPS, "total"):
            seconds = times.of(system, step)
            paper = table.published.get(system) if step == "total" else None
            rows.append(
                {
                    "table": table.name,
                    "system": system,
                    "step": step,
                    "seconds": round(float(np.median(seconds)), 6),
                    "fastest": round(float(seconds.min()), 6),
                    "slowest": round(float(seconds.max()), 6),
                    "ratio": time_ratio(table, times, system, step),
                    "published": paper,
                    "published_ratio": paper and round(paper / table.published[table.reference], 4),
                    "repeats": len(seconds),
                    "speakers": times.speakers,
                    "audio_seconds": times.audio_seconds,
                    "hardware": times.hardware,
                }
            )
    return rows
