"""A claim's specification curve: its effect in every reading, over the choices that produced it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator

from twinvoice.evaluation.claims import FAILS, HOLDS, INCONCLUSIVE, Claim, Finding
from twinvoice.evaluation.job import Labels
from twinvoice.evaluation.verdicts import Verdict
from twinvoice.reporting.naming import value_words
from twinvoice.reporting.style import COLOURS, Look, add_legend, blank
from twinvoice.reporting.verdicts import figures, is_literal, needs, tally
from twinvoice.studies.glossary import Glossary

_MARKS = {
    HOLDS: (COLOURS[0], "o", COLOURS[0]),
    INCONCLUSIVE: (COLOURS[7], "s", "white"),
    FAILS: (COLOURS[1], "v", COLOURS[1]),
}
_AXIS_LABELS = {"points": "Effect, points", "percent": "Percent", "ratio": "Ratio", "dB": "Decibels"}
_BARE_TEXT = "#f7e2b2"


def _look(outcome: str, among: int = 1) -> Look:
    """Markers shrink to fit `among` of them side by side."""
    colour, marker, face = _MARKS[outcome]
    size = float(np.clip(180 / among, 2.4, 4))
    return Look(color=colour, marker=marker, markerfacecolor=face, markersize=size, linestyle="none")


def _draw_findings(axes: Axes, claim: Claim, findings: Sequence[Finding]) -> None:
    for outcome in _MARKS:
        if places := [place for place, finding in enumerate(findings) if finding.outcome == outcome]:
            value, low, high = np.transpose([figures(claim, findings[place]) for place in places])
            look = _look(outcome, len(findings))
            axes.vlines(places, low, high, color=look["color"], linewidth=0.7)
            axes.plot(places, value, markeredgewidth=0.6, **look)
    axes.axhline(claim.shown(claim.margin), color="black", linewidth=1, linestyle="--")
    axes.set_xlim(-0.8, len(findings) - 0.2)
    axes.grid(axis="y")


def _choices(verdict: Verdict) -> dict[str, list[object]]:
    """The values of each choice, in the order of the sweep."""
    readings = [labels for labels, _ in verdict.readings]
    return {key: list(dict.fromkeys(labels[key] for labels in readings)) for key in readings[0]}


def _draw_choices(
    axes: Axes, readings: Sequence[tuple[Labels, Finding]], choices: dict[str, list[object]], glossary: Glossary
) -> None:
    """Under each choice's name, a row for each of its values, marked below the readings that have it."""
    rows: dict[tuple[str, object], int] = {}
    for number, (key, values) in enumerate(choices.items()):
        heading = len(rows) + number
        axes.axhline(heading - 0.55, color="#bbbbbb", linewidth=0.6)
        axes.text(
            -0.5, heading + 0.05, glossary.term("setting", key).name, va="center", style="italic", in_layout=False
        )
        rows |= {(key, value): heading + place for place, value in enumerate(values, 1)}
    for outcome in _MARKS:
        marks = [
            (place, rows[choice])
            for place, (labels, finding) in enumerate(readings)
            for choice in labels.items()
            if finding.outcome == outcome
        ]
        axes.plot(*np.reshape(marks, (-1, 2)).T, markeredgewidth=0.6, **_look(outcome, len(readings)))
    axes.set_yticks(list(rows.values()), [value_words(value) for _, value in rows])
    axes.set(xticks=[], ylim=(max(rows.values()) + 0.7, -0.6))


def _keys(claim: Claim, findings: Sequence[Finding]) -> list[Artist]:
    found = {finding.outcome for finding in findings}
    keys: list[Artist] = [Line2D([], [], label=outcome, **_look(outcome)) for outcome in _MARKS if outcome in found]
    return [*keys, Line2D([], [], color="black", linewidth=1, linestyle="--", label=f"needs {needs(claim)}")]


def _title(verdict: Verdict, basis: str) -> str:
    return f"Paper {verdict.paper}: {verdict.claim.text}\n{basis}\nVerdict: {verdict.outcome}"


def _main_reading_alone(verdict: Verdict) -> Figure:
    figure, findings = blank(_title(verdict, "No open choice is varied for it"), 1.8), list(verdict.main.values())
    axes = figure.add_subplot(ylabel=_AXIS_LABELS[verdict.claim.unit])
    _draw_findings(axes, verdict.claim, findings)
    axes.set_xticks(range(len(findings)), list(verdict.main))
    axes.margins(y=0.15)
    axes.autoscale(axis="y")
    return add_legend(figure, _keys(verdict.claim, findings), 2)


def specification_curve(verdict: Verdict, literal: Labels | None, glossary: Glossary) -> Figure:
    """The readings by their effect, and beside them the main reading on each corpus."""
    claim, counted_on = verdict.claim, next(iter(verdict.main))
    if not claim.has_readings:
        return _main_reading_alone(verdict)
    choices = _choices(verdict)
    heights = 1.7, 0.125 * sum(1 + len(values) for values in choices.values())
    figure = blank(_title(verdict, f"Readings on {counted_on}: {tally(verdict)}"), 0.9 + sum(heights))
    grid = figure.add_gridspec(2, 2, width_ratios=(8, 1), height_ratios=heights)
    effects = figure.add_subplot(grid[0, 0], title="Every reading, by its effect", ylabel=_AXIS_LABELS[claim.unit])
    below = figure.add_subplot(grid[1, 0], sharex=effects)
    main = figure.add_subplot(grid[0, 1], sharey=effects, title="Main")

    readings = sorted(verdict.readings, key=lambda reading: reading[1].effect.estimate.value)
    findings = [finding for _, finding in readings]
    _draw_findings(effects, claim, findings)
    _draw_choices(below, readings, choices, glossary)
    _draw_findings(main, claim, list(verdict.main.values()))
    main.tick_params(labelleft=False)
    main.set_xticks(range(len(verdict.main)), list(verdict.main), rotation=90, in_layout=False)  # beside the choices
    if claim.unit == "ratio":
        effects.set_yscale("log")
        effects.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if _spans_tenfold(effects) else (1, 1.5, 2, 3, 5, 7)))
        effects.yaxis.set_major_formatter("{x:g}")
        effects.yaxis.set_minor_locator(NullLocator())

    keys = _keys(claim, [*findings, *verdict.main.values()])
    for place in (place for place, (labels, _) in enumerate(readings) if is_literal(labels, literal)):
        for axes in effects, below:
            keys.append(axes.axvspan(place - 0.5, place + 0.5, color=_BARE_TEXT, lw=0, zorder=0, label="bare text"))
    return add_legend(figure, keys, 2)


def _spans_tenfold(axes: Axes) -> bool:
    low, high = axes.get_ylim()
    return high > 10 * low
