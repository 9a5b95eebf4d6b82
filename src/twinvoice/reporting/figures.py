"""The figures that show rates. Each gives None if the run has nothing to show in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.container import Container
from matplotlib.figure import Figure

from twinvoice.evaluation.results import Result, in_words, where
from twinvoice.evaluation.stages import CORE_CONDITIONS
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.reporting import mistakes
from twinvoice.reporting.rows import percentages
from twinvoice.reporting.style import COLOURS, add_legend, blank, panels, points, series, shade, wrapped
from twinvoice.studies import paper1
from twinvoice.studies.glossary import Glossary
from twinvoice.studies.others import EVERY_SYSTEM

_NAME_LETTERS = 24  # in a line of a row's name
_PUBLISHED = points(1) | {"markerfacecolor": "none", "markersize": 5.5}  # ours shows through it


def _values_and_errors(results: Sequence[Result]) -> tuple[np.ndarray, np.ndarray]:
    """The figures, and how far their intervals reach below and above them."""
    value, low, high = np.reshape([percentages(result) for result in results], (-1, 3)).T
    return value, np.array([value - low, high - value])


def _name_rows(axes: Axes, names: Sequence[str], letters: int = _NAME_LETTERS) -> None:
    """Row 0 is at the top."""
    axes.set_yticks(range(len(names)), [wrapped(name, letters) for name in names], linespacing=1)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def _dots(axes: Axes, results: Sequence[Result], rows: np.ndarray, number: int, label: str) -> Container:
    values, errors = _values_and_errors(results)
    return axes.errorbar(values, rows, xerr=errors, label=label, **points(number))


@dataclass(frozen=True)
class _Comparison:
    """A panel of ours against published, with a row for each result."""

    title: str
    measure: str
    results: Sequence[Result]
    detail: Callable[[Result], str] = lambda _: ""  # follows the system's name


def _subset(result: Result) -> str:
    return f", {in_words(result.subset).lower()}"


def _metric(result: Result) -> str:
    return f", {in_words(result.metric)}"


class Figures:
    def __init__(self, run: StoredRun, results: Sequence[Result], glossary: Glossary) -> None:
        self.run, self.results, self.glossary = run, results, glossary

    def _name(self, system: str) -> str:
        return self.glossary.term("system", system).name

    def _titled(self, title: str) -> str:
        return f"{title}\n{self.run.corpus.label}"

    def _published(self, table: str, **wanted: str) -> list[Result]:
        return [result for result in where(self.results, table, **wanted) if result.published is not None]

    def _curves(self, axes: Axes, table: str) -> tuple[list[float], list[Container]]:
        """The sizes stand at even steps. Each system is moved a little aside, so that its intervals can be seen."""
        results = sorted(where(self.results, table, condition="matched"), key=lambda result: result.size)
        sizes = sorted({result.size for result in results})
        systems = [system for system in paper1.SYSTEMS if where(results, table, system=system)]
        keys: list[Container] = []
        for place, system in enumerate(systems):
            own, aside = where(results, table, system=system), 0.09 * (place - (len(systems) - 1) / 2)
            steps, (values, errors) = [sizes.index(result.size) + aside for result in own], _values_and_errors(own)
            look = series(paper1.SYSTEMS.index(system))
            keys.append(axes.errorbar(steps, values, errors, elinewidth=0.6, label=self._name(system), **look))
        axes.set_xticks(range(len(sizes)), [f"{size:g}" for size in sizes])
        axes.set_ylabel("Identified, %")
        axes.grid(axis="y")
        return sizes, keys

    def data_size(self) -> Figure | None:
        if not where(self.results, "test_size"):
            return None
        title = self._titled("Paper 1, Fig. 5: identification as the test grows, with 95% intervals")
        figure, (axes,) = panels(title, height=3.2)
        sizes, keys = self._curves(axes, "test_size")
        axes.set_xticks(range(len(sizes)), [f"{size:g}\n({size / self.run.corpus.test_count:g})" for size in sizes])
        uneven = len(set(np.diff(sizes))) > 1
        axes.set_xlabel("Test segments (speakers), not to scale" if uneven else "Test segments (speakers)")
        return add_legend(figure, keys, 2)

    def training_and_width(self) -> Figure | None:
        labels = {"training_size": "Training segments a speaker", "kernel_width": "Kernel's gamma times dimensions"}
        if not (tables := [table for table in labels if where(self.results, table)]):
            return None
        title = self._titled("Identification by training speech and by kernel width, with 95% intervals")
        figure, shown = panels(title, rows=len(tables), height=0.5 + 2.2 * len(tables))
        keys: list[Container] = []
        for axes, table in zip(shown, tables, strict=True):
            keys += self._curves(axes, table)[1]
            axes.set_xlabel(labels[table])
        return add_legend(figure, keys, 2)

    def far_and_frr(self) -> Figure | None:
        if not (everyone := where(self.results, "paper2_table1", condition="matched", metric="far")):
            return None
        title = self._titled("Paper 2, Fig. 2: FAR and FRR")
        figure, (here, theirs) = panels(title, 2, share_y=True, height=1.2 + 0.35 * len(everyone))
        theirs.sharex(here)
        keys: list[Container] = []
        for metric, aside, colour in ("far", -0.19, COLOURS[0]), ("frr", 0.19, "#f7d9a0"):
            results = where(self.results, "paper2_table1", condition="matched", metric=metric)
            rows, (values, errors) = np.arange(len(results)) + aside, _values_and_errors(results)
            here.barh(rows, values, 0.38, xerr=errors, color=colour, ec="black", lw=0.4, error_kw={"lw": 0.8})
            published = [result.published or 0 for result in results]
            keys.append(theirs.barh(rows, published, 0.38, color=colour, ec="black", lw=0.4, label=in_words(metric)))
        for axes, heading in (here, "Ours, with\n95% intervals"), (theirs, "Published, on\nother speech"):
            _name_rows(axes, [self._name(result.system) for result in everyone], 16)
            axes.set(title=heading, xlabel="Error, %")
        return add_legend(figure, keys, 2)

    def _ours_and_published(self, title: str, wanted: Sequence[_Comparison], row_height: float) -> Figure | None:
        if not (parts := [part for part in wanted if part.results]):
            return None
        rows = [len(part.results) for part in parts]
        figure = blank(self._titled(title), 0.3 + 0.65 * len(parts) + row_height * sum(rows))
        shown = figure.subplots(len(parts), squeeze=False, height_ratios=rows).ravel()
        keys: list[Artist | Container] = []
        for axes, part in zip(shown, parts, strict=True):
            places, published = np.arange(len(part.results)), [result.published or 0 for result in part.results]
            keys.append(_dots(axes, part.results, places, 0, "Ours, with 95% interval"))
            keys += axes.plot(published, places, label="Published, other speech", **_PUBLISHED)
            _name_rows(axes, [self._name(result.system) + part.detail(result) for result in part.results], 34)
            axes.set(title=part.title, xlabel=part.measure)
            if part.measure == parts[0].measure and axes is not shown[0]:
                axes.sharex(shown[0])
                axes.autoscale(axis="x")
        return add_legend(figure, keys, 2)

    def at_a_glance(self) -> Figure | None:
        """The README's picture."""
        parts = [
            _Comparison("Paper 1, Table I", "Identified, %", self._published("paper1_table1", subset="all")),
            _Comparison("Paper 2, Table 3", "Identified, %", self._published("paper2_table3")),
        ]
        return self._ours_and_published("Identification: ours against published", parts, 0.22)

    def against_published(self) -> Figure | None:
        verification = sorted(self._published("paper2_table1"), key=lambda result: result.metric)
        parts = [
            _Comparison("Paper 1, Table I", "Identified, %", self._published("paper1_table1"), _subset),
            _Comparison("Paper 2, Table 3", "Identified, %", self._published("paper2_table3")),
            _Comparison("Paper 2, Table 1", "Error, %", verification, _metric),
        ]
        return self._ours_and_published("The rates in the papers' tables, and ours", parts, 0.16)

    def conditions(self) -> Figure:
        systems = list(dict.fromkeys(result.system for result in where(self.results, *EVERY_SYSTEM)))
        title = self._titled("Every system, with 95% intervals")
        figure, both = panels(title, 2, share_y=True, height=0.9 + 0.28 * len(systems))
        keys: list[Container] = []
        for axes, metric in zip(both, ("identification", "eer"), strict=True):
            for number, condition in enumerate(CORE_CONDITIONS):
                if results := where(self.results, *EVERY_SYSTEM, condition=condition, metric=metric):
                    rows = np.array([systems.index(result.system) for result in results]) - 0.17 + 0.34 * number
                    keys.append(_dots(axes, results, rows, number, f"{in_words(condition)} speech"))
            _name_rows(axes, [self._name(system) for system in systems])
            axes.set_xlabel(f"{in_words(metric)}, %")
        return add_legend(figure, keys, 2)

    def sweep(self) -> Figure | None:
        if not (results := where(self.results, "sweep")):
            return None
        cells = {
            (each.system, each.condition, each.variant["kernel"], each.variant["C"]): percentages(each)[0]
            for each in results
        }
        systems, _, kernels, penalties = (list(dict.fromkeys(side)) for side in zip(*cells, strict=True))
        rates = [rate for (_, condition, _, _), rate in cells.items() if condition == "validation"]
        title = self._titled("Kernel by C: cross-validated identification, % (test in brackets)")
        figure, shown = panels(title, rows=len(systems), height=len(systems) * (0.65 + 0.36 * len(kernels)))
        for axes, system in zip(shown, systems, strict=True):
            validated, tested = (
                np.array([[cells[system, condition, kernel, C] for C in penalties] for kernel in kernels])
                for condition in ("validation", "matched")
            )
            shade(axes, validated, tested, (min(rates), max(rates)))
            axes.set_xticks(range(len(penalties)), [f"{C:g}" for C in penalties])
            axes.set_yticks(range(len(kernels)), kernels)
            axes.set(title=self._name(system), xlabel="Penalty C")
        return figure

    def all(self) -> dict[str, Callable[[], Figure | None]]:
        shown: dict[str, Callable[[], Figure | None]] = {
            "at_a_glance": self.at_a_glance,
            "conditions": self.conditions,
            "against_published": self.against_published,
        }
        if self.run.select("main", "twsvm"):
            from twinvoice.reporting import planes

            shown |= {"paper1_fig2": planes.linear, "paper1_fig3": planes.non_linear, "paper1_fig4": planes.multi_class}
        return shown | {
            "paper1_fig5": self.data_size,
            "paper2_fig2": self.far_and_frr,
            "det": partial(mistakes.det_curves, self.run, self.glossary),
            "confusion": partial(mistakes.confusion_matrices, self.run, self.glossary),
            "training_and_width": self.training_and_width,
            "sweep": self.sweep,
        }
