"""A claim's specification curve: its effect in every reading, over the choices that produced it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from twinvoice.evaluation.claims import FAILS, HOLDS, INCONCLUSIVE, Claim, Finding
from twinvoice.evaluation.job import Labels
from twinvoice.evaluation.results import spelled
from twinvoice.evaluation.verdicts import Verdict
from twinvoice.reporting.style import COLOURS
from twinvoice.reporting.verdicts import figures, is_literal, needs, tally

_LOOKS = {HOLDS: (COLOURS[0], "o"), INCONCLUSIVE: (COLOURS[7], "s"), FAILS: (COLOURS[1], "v")}
_AXIS_LABELS = {"points": "Effect, points", "percent": "Percent", "ratio": "Ratio", "dB": "Decibels"}


def _draw_findings(axes: Axes, claim: Claim, findings: Sequence[Finding]) -> None:
    for outcome, (colour, marker) in _LOOKS.items():
        places = [place for place, finding in enumerate(findings) if finding.outcome == outcome]
        value, low, high = np.reshape([figures(claim, findings[place]) for place in places], (-1, 3)).T
        axes.errorbar(
            places,
            value,
            [value - low, high - value],
            ls="none",
            lw=1,
            ms=4,
            color=colour,
            marker=marker,
            label=outcome,
        )
    axes.axhline(claim.shown(claim.margin), color="black", lw=1, ls="--", label=f"needs {needs(claim)}")
    axes.grid(axis="y", alpha=0.3)


def _draw_choices(axes: Axes, readings: Sequence[tuple[Labels, Finding]], in_order: Sequence[Labels]) -> None:
    """A row for each value of each choice, marked under the readings that have it."""
    rows = [(key, value) for key in in_order[0] for value in dict.fromkeys(labels[key] for labels in in_order)]
    for place, (labels, finding) in enumerate(readings):
        marked = [number for number, (key, value) in enumerate(rows) if labels[key] == value]
        colour, marker = _LOOKS[finding.outcome]
        axes.plot([place] * len(marked), marked, ls="none", ms=3.5, color=colour, marker=marker)
    for number in range(1, len(rows)):
        if rows[number][0] != rows[number - 1][0]:
            axes.axhline(number - 0.5, color="#cccccc", lw=0.6)
    axes.set_yticks(range(len(rows)), [spelled(dict([row])) for row in rows], fontsize=8)
    axes.set(xticks=[], ylim=(len(rows) - 0.4, -0.6))


def specification_curve(verdict: Verdict, literal: Labels | None) -> Figure:
    """The readings by their effect, and beside them the main reading on each corpus."""
    claim, counted_on = verdict.claim, next(iter(verdict.main))
    figure = Figure(figsize=(8, 5 if claim.has_readings else 2.6), layout="constrained")
    counts = f"Readings on {counted_on}: {tally(verdict)}" if claim.has_readings else "No open choice is varied for it"
    figure.suptitle(f"Paper {verdict.paper}: {claim.text}\n{counts}. Verdict: {verdict.outcome}", fontsize=10)
    if claim.has_readings:
        grid = figure.add_gridspec(2, 2, width_ratios=(7, 1), height_ratios=(3, 2))
        first = figure.add_subplot(grid[0, 0])
        below, main = figure.add_subplot(grid[1, 0], sharex=first), figure.add_subplot(grid[0, 1], sharey=first)
        readings = sorted(verdict.readings, key=lambda reading: reading[1].effect.estimate.value)
        _draw_findings(first, claim, [finding for _, finding in readings])
        _draw_choices(below, readings, [labels for labels, _ in verdict.readings])
        for number, place in enumerate(n for n, (labels, _) in enumerate(readings) if is_literal(labels, literal)):
            first.axvspan(
                place - 0.5, place + 0.5, color=COLOURS[4], alpha=0.25, lw=0, label=None if number else "bare text"
            )
            below.axvspan(place - 0.5, place + 0.5, color=COLOURS[4], alpha=0.25, lw=0)
        main.tick_params(labelleft=False)
    else:
        first = main = figure.add_subplot()
    _draw_findings(main, claim, list(verdict.main.values()))
    main.set_xticks(range(len(verdict.main)), list(verdict.main), rotation=90 if claim.has_readings else 0, fontsize=8)
    main.set_xlim(-0.6, len(verdict.main) - 0.4)
    main.set_title("Main reading", fontsize=9)
    first.set_ylabel(_AXIS_LABELS[claim.unit])
    if claim.has_readings:
        for label in main.get_xticklabels():
            label.set_in_layout(False)  # they hang beside the choices
    if claim.has_readings and claim.unit == "ratio":
        first.set_yscale("log")
        first.yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
        first.yaxis.set_major_formatter("{x:g}")
        first.yaxis.set_minor_formatter(NullFormatter())
    figure.legend(*first.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure
