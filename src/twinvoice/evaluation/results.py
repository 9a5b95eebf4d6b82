"""Scores and evidence to the rows of results.csv, verdicts.csv and timings.csv."""

from collections.abc import Iterator
from math import exp
from typing import Any

import numpy as np

from twinvoice.evaluation import papers
from twinvoice.evaluation.claims import claims
from twinvoice.evaluation.evidence import STEPS
from twinvoice.evaluation.scores import Scores
from twinvoice.evaluation.study import Study
from twinvoice.metrics.intervals import Estimate
from twinvoice.parallel import each

Row = dict[str, Any]


def _label(variant: dict[str, Any]) -> str:
    return ", ".join(
        f"{key}={value:g}" if isinstance(value, float) else f"{key}={value}" for key, value in variant.items()
    )


class _JobRows:
    def __init__(self, study: Study, job: Scores) -> None:
        self.study, self.job = study, job

    def _rows(self, table: str, condition: str, figures: dict[str, Estimate], **columns: Any) -> Iterator[Row]:
        job = self.job
        variant = job.variant | ({"repeat": job.repeat} if job.repeat else {})
        subset = str(variant.pop("subset", "all"))
        tried = job.trials.get(condition) or job.trials.get("matched")
        for metric, figure in figures.items():
            published = papers.PUBLISHED.get((table, job.system, subset, metric)) if condition == "matched" else None
            low, high = figure.interval
            yield {
                "table": table,
                "system": job.system,
                "subset": subset,
                "condition": condition,
                "metric": metric,
                "value": round(100 * figure.value, 4),
                "ci_low": round(100 * low, 4),
                "ci_high": round(100 * high, 4),
                "n": figure.n,
                "published": published,
                "variant": _label(variant),
                "segments": min(figure.n, len(tried.speakers)) if tried else figure.n,
                "corpus": self.study.corpus["label"],
            } | columns

    def _identification(self, table: str, condition: str = "matched", **columns: Any) -> Iterator[Row]:
        return self._rows(
            table, condition, {"identification": self.study.identification(self.job, condition)}, **columns
        )

    def _conditions(self) -> list[str]:
        return [name for name in self.job.trials if "/" not in name and name != "validation"]

    def _open_set(self, table: str) -> Iterator[Row]:
        for condition in ("matched", "cross_chapter"):
            if figures := self.study.open_set(self.job, condition):
                enrolled = round(float(np.mean([len(t.enrolled) for t in self.job.circles(condition, "open_set")])))
                yield from self._rows(table, condition, figures, variant=f"enrolled={enrolled}")

    def _main(self) -> Iterator[Row]:
        study, job, system = self.study, self.job, self.job.system
        if system in papers.PAPER1_SYSTEMS:
            yield from self._identification("paper1_table1")
            for size, figure in study.by_test_size(job).items():
                yield from self._rows("test_size", "matched", {"identification": figure}, variant=f"segments={size}")
            yield from self._identification("training_size", variant=f"segments={study.corpus['train_count']}")
            yield from self._identification("speaker_count", variant=f"speakers={len(study.sexes)}")
        for condition in ("matched", "strangers") if system in papers.VERIFICATION_SYSTEMS else ():
            yield from self._rows("paper2_table1", condition, study.verification(job, condition))
        if system in papers.IDENTIFICATION_SYSTEMS:
            yield from self._identification("paper2_table3")
        table = "improved" if system in papers.IMPROVED_SYSTEMS else "conditions"
        for condition in self._conditions():
            yield from self._identification(table, condition)
            yield from self._rows(table, condition, study.verification(job, condition))
        yield from self._rows(table, "strangers", study.verification(job, "strangers"))
        yield from self._open_set("open_set")
        if system == "best":
            yield from self._open_set("enrolment")

    def __iter__(self) -> Iterator[Row]:
        job = self.job
        if job.repeat:
            if job.purpose == "main":
                yield from self._identification("seeds")
        elif job.purpose == "main":
            yield from self._main()
        elif job.purpose == "enrolment":
            yield from self._open_set("enrolment")
        else:
            for condition in job.trials:
                yield from self._identification("paper1_table1" if job.purpose == "subset" else job.purpose, condition)
                if job.purpose == "design":
                    yield from self._rows(
                        "design", condition, {"eer": self.study.bootstrap.detection(job.trials[condition])[0]}
                    )


def result_rows(study: Study) -> list[Row]:
    """Every accuracy figure, in percent, with the papers' tables first."""
    rows = [row for rows in each(lambda job: list(_JobRows(study, job)), study.jobs) for row in rows]
    return sorted(rows, key=lambda row: (not row["table"].startswith("paper"), row["table"]))


def verdict_rows(study: Study) -> list[Row]:
    """Effects are in points or are ratios. A repeat has the same claims under another seed."""
    rows = []
    for repeat in study.repeats:
        for claim in claims(study, repeat):
            if repeat and claim.timed:
                continue
            verdict, comparison = claim.decide()
            effect = claim.effects[comparison]
            figures = zip(
                ("effect", "ci_low", "ci_high", "margin"),
                (effect.value, *effect.interval, claim.margin),
                strict=True,
            )
            rows.append(
                {
                    "claim": claim.name,
                    "repeat": repeat,
                    "paper": claim.paper,
                    "text": claim.text,
                    "verdict": verdict,
                }
                | {"comparison": comparison, "unit": claim.unit, "timed": claim.timed}
                | {key: round(exp(value) if claim.unit == "ratio" else 100 * value, 4) + 0.0 for key, value in figures}
                | {"corpus": study.corpus["label"]}
            )
    return rows


def timing_rows(study: Study) -> list[Row]:
    """Medians of the repeats, and their ratio to the paper's reference system."""
    rows = []
    for group, table, reference in ("paper2", "paper2_table2", "mfcc_gmm"), ("paper1", "paper1_times", "svm"):
        timing = study.timings[group]
        for system in timing["seconds"]:
            for step in (*STEPS, "total"):
                seconds = study.seconds(group, system, step)
                paper = papers.SECONDS.get(system) if step == "total" else None
                rows.append(
                    {
                        "table": table,
                        "system": system,
                        "step": step,
                        "seconds": round(float(np.median(seconds)), 6),
                        "fastest": round(float(seconds.min()), 6),
                        "slowest": round(float(seconds.max()), 6),
                        "ratio": round(float(np.median(seconds) / np.median(study.seconds(group, reference, step))), 4),
                        "published": paper,
                        "published_ratio": paper and round(paper / papers.SECONDS[reference], 4),
                        "repeats": len(seconds),
                        **{key: timing[key] for key in ("speakers", "audio_seconds", "hardware")},
                        "corpus": study.corpus["label"],
                    }
                )
    return rows
