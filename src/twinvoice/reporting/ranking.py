"""The end of a sweep: one table, ranked on training audio, and a heat map."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from twinvoice.metrics.intervals import Bootstrap, Estimate
from twinvoice.reporting.formats import Table, csv_text
from twinvoice.storage import write_text
from twinvoice.studies.experiment import Figures, Outcome, Point

_ENDS = ("identification_low", "identification_high", "difference", "difference_low", "difference_high")
_FIGURES = [key.name for key in fields(Figures)]
_INTERVALS = [f"{side}_{end}" for side in ("cv", "test") for end in _ENDS]
_HEADINGS = [f"{side} {what}" for side in ("CV", "Test") for what in ("identified", "minus winner", "EER")]
_bootstrap = cache(Bootstrap)


@dataclass(frozen=True)
class Ended:
    """A point that has been run, or has failed."""

    point: Point
    corpus: str  # its label
    outcome: Outcome


@dataclass(frozen=True)
class _Identified:
    """A point's identification on held-out training speech or on test speech."""

    rate: Estimate
    segments: str

    def minus(self, winner: "_Identified") -> Estimate | None:
        """The paired difference, unless the two were tried on different speakers or segments."""
        if self is winner:
            return Estimate.exact(0)
        return self.rate - winner.rate if self.segments == winner.segments else None


def ranked(results: Sequence[Ended]) -> list[Ended]:
    """The best first, and failures last. No test figure affects the order."""

    def place(result: Ended) -> tuple[float, float]:
        figures = result.outcome.figures
        return (-figures.cv_identification, figures.cv_eer) if figures else (np.inf, np.inf)

    return sorted(results, key=place)


def _swept_keys(results: Sequence[Ended]) -> list[str]:
    overrides = [result.point.overrides for result in results]
    keys = dict.fromkeys(key for each in overrides for key in each)
    return [key for key in keys if len({each.get(key) for each in overrides}) > 1]


def _draw(results: Sequence[Ended], keys: list[str], corpus: str, stem: Path) -> None:
    from twinvoice.reporting.style import heat_map, save, styled

    def place(result: Ended) -> tuple[str, str]:
        labels = [f"{key.rpartition('.')[2]}={result.point.overrides.get(key)}" for key in keys] or [""]
        return ", ".join(labels[:-1]), labels[-1]

    rows, columns = (list(dict.fromkeys(side)) for side in zip(*map(place, results), strict=True))
    values = np.full((2, len(rows), len(columns)), np.nan)
    for result in results:
        if figures := result.outcome.figures:
            row, column = place(result)
            values[:, rows.index(row), columns.index(column)] = figures.cv_identification, figures.test_identification
    with styled():
        title = f"Cross-validated identification, % (test in brackets)\n{corpus}"
        save(heat_map(title, values[0], values[1], rows, columns), stem)


def _identified(result: Ended) -> list[_Identified]:
    trials, outcome = result.point.scores().trials, result.outcome
    bootstrap = _bootstrap(len(trials["matched"].enrolled))
    return [
        _Identified(bootstrap.identification(trials["validation"]), outcome.cv_segments),
        _Identified(bootstrap.identification(trials["matched"]), outcome.test_segments),
    ]


def _percent(estimate: Estimate | None) -> list[float | None]:
    """The figure and the ends of its interval."""
    if estimate is None:
        return [None, None, None]
    return [round(100 * each, 4) + 0.0 for each in (estimate.value, *estimate.interval)]  # never -0.0


def _text(estimate: Estimate | None, sign: str = "") -> str:
    if estimate is None:
        return ""
    value, low, high = _percent(estimate)
    return f"{value:{sign}.2f} ({low:{sign}.1f} to {high:{sign}.1f})"


def _cells(figures: Figures, own: list[_Identified], winner: list[_Identified]) -> tuple[list[object], list[str]]:
    """A point's numbers for sweep.csv, and its text for the table."""
    stored: list[object] = list(astuple(figures))
    shown = []
    for side, best, eer in zip(own, winner, (figures.cv_eer, figures.test_eer), strict=True):
        difference = side.minus(best)
        stored += [*_percent(side.rate)[1:], *_percent(difference)]
        shown += [_text(side.rate), "0" if side is best else _text(difference, "+"), f"{eer:.2f}"]
    return stored, shown


def summarise(results: Sequence[Ended], folder: Path) -> Table:
    """Write sweep.csv and, for more than one point, the heat map."""
    keys = _swept_keys(results)
    stored: list[list[object]] = [["rank", *keys, *_FIGURES, *_INTERVALS, "chosen", "error", "corpus"]]
    shown, winner = [], list[_Identified]()
    for rank, result in enumerate(ranked(results), 1):
        outcome, swept = result.outcome, [result.point.overrides.get(key, "") for key in keys]
        chosen = " ".join(f"{key}={value}" for key, value in outcome.choice.items())
        if outcome.figures:
            own = _identified(result)
            winner = winner or own
            numbers, texts = _cells(outcome.figures, own, winner)
            stored.append([rank, *swept, *numbers, chosen, None, result.corpus])
            shown.append([str(rank), *swept, *texts, chosen])
        else:
            stored.append([None, *swept, *(None for _ in _FIGURES + _INTERVALS), None, outcome.error, result.corpus])
            shown.append(["failed", *swept, *("" for _ in _HEADINGS), ""])
    write_text(folder / "sweep.csv", csv_text(stored))
    corpus = ", ".join(dict.fromkeys(result.corpus for result in results if result.corpus))
    if winner and len(results) > 1:
        _draw(results, keys, corpus, folder / "sweep")
    else:
        for earlier in "sweep.png", "sweep.pdf":
            (folder / earlier).unlink(missing_ok=True)
    caption = f"Percent, with 95% intervals, on {corpus}. Files are in {folder}"
    title = "Ranked by cross-validation on training audio"
    return Table("sweep", title, caption, ["Rank", *keys, *_HEADINGS, "Chosen by CV"], shown)
