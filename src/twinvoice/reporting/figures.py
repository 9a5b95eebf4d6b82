"""The figures that show results. Each gives None if the run has nothing to show in it."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from twinvoice.evaluation.results import Result, in_words, where
from twinvoice.evaluation.stages import CORE_CONDITIONS
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.metrics.detection import operating_points
from twinvoice.reporting.rows import percentages
from twinvoice.reporting.style import COLOURS, MARKERS, heat_map, panels, series
from twinvoice.studies import ours, paper1, paper2
from twinvoice.studies.others import EVERY_SYSTEM

_DET_TICKS = np.array([0.1, 0.5, 2, 5, 10, 20, 40])
_CONFUSED = ("twsvm", "gmm", "dtcwt_rvm", "best")


def _points(results: Sequence[Result]) -> tuple[np.ndarray, np.ndarray]:
    """The figures, and how far their intervals reach below and above them."""
    value, low, high = np.reshape([percentages(result) for result in results], (-1, 3)).T
    return value, np.array([value - low, high - value])


def _dots(axes: Axes, results: Sequence[Result], y: np.ndarray, number: int, label: str) -> None:
    values, errors = _points(results)
    axes.errorbar(values, y, xerr=errors, label=label, ls="none", ms=4, color=COLOURS[number], marker=MARKERS[number])
    axes.grid(axis="x", alpha=0.3)


def _legend(figure: Figure, axes: Axes, columns: int) -> Figure:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns)
    return figure


class Figures:
    def __init__(self, run: StoredRun, results: Sequence[Result]) -> None:
        self.run, self.results = run, results

    def _titled(self, title: str) -> str:
        return f"{title}\n{self.run.corpus.label}"

    def _curves(self, axes: Axes, table: str) -> None:
        results = sorted(where(self.results, table, condition="matched"), key=lambda result: result.size)
        for number, system in enumerate(paper1.SYSTEMS):
            if own := where(results, table, system=system):
                sizes, (values, errors) = [result.size for result in own], _points(own)
                axes.plot(sizes, values, label=system, **series(number))
                axes.fill_between(
                    sizes, values - errors[0], values + errors[1], color=COLOURS[number], alpha=0.12, lw=0
                )
        sizes = sorted({result.size for result in results})
        if sizes[-1] > 10 * sizes[0]:  # or the smaller sizes would crowd together
            axes.set_xscale("log")
            axes.minorticks_off()
        axes.set_xticks(sizes, [f"{size:g}" for size in sizes], fontsize=8)

    def _two_curves(self, title: str, labels: dict[str, str]) -> Figure | None:
        if not (shown := [table for table in labels if where(self.results, table)]):
            return None
        figure, both = panels(self._titled(f"{title}, with 95% intervals"), len(shown), height=3.9)
        for axes, table in zip(both, shown, strict=True):
            self._curves(axes, table)
            axes.set(xlabel=labels[table], ylabel="Identified, %")
        return _legend(figure, both[0], 4)

    def data_size(self) -> Figure | None:
        labels = {"test_size": "Test segments", "speaker_count": "Speakers"}
        return self._two_curves("Paper 1, Fig. 5: identification as the test grows", labels)

    def training_and_width(self) -> Figure | None:
        labels = {"training_size": "Training segments a speaker", "kernel_width": "gamma times dimensions"}
        return self._two_curves("Identification by training speech and by kernel width", labels)

    def far_and_frr(self) -> Figure | None:
        if not where(self.results, "paper2_table1"):
            return None
        figure, (here, theirs) = panels(self._titled("Paper 2, Fig. 2: FAR and FRR"), 2, share_y=True, height=3.9)
        for number, metric in enumerate(("far", "frr")):
            results = where(self.results, "paper2_table1", condition="matched", metric=metric)
            x, (values, errors) = np.arange(len(results)) + 0.4 * number - 0.2, _points(results)
            colour, hatch = COLOURS[number], "//" if number else ""
            here.bar(x, values, 0.4, yerr=errors, label=in_words(metric), color=colour, hatch=hatch)
            theirs.bar(x, [result.published or 0 for result in results], 0.4, color=colour, hatch=hatch)
        for axes, title in (here, "Ours, with 95% intervals"), (theirs, "Published, on other speech"):
            axes.set_xticks(range(len(results)), [result.system for result in results], rotation=30, ha="right")
            axes.set_title(title)
        here.set_ylabel("Error, %")
        here.legend()
        return figure

    def against_published(self) -> Figure | None:
        beside = sorted((each for each in self.results if each.published), key=lambda each: (each.table, each.system))
        parts = {
            "Identified": [result for result in beside if result.metric == "identification"],
            "Error": [result for result in beside if result.metric != "identification"],
        }
        if not (units := [unit for unit in parts if parts[unit]]):
            return None
        title = self._titled("Ours, with 95% intervals, against the published figures")
        figure, both = panels(title, len(units), height=4.8)
        for axes, unit in zip(both, units, strict=True):
            y, published = -np.arange(len(parts[unit])), [result.published or 0 for result in parts[unit]]
            _dots(axes, parts[unit], y, 0, "Ours")
            axes.scatter(published, y, color=COLOURS[1], marker=MARKERS[3], s=18, label="Published", zorder=3)
            details = [(each.system, each.subset if unit == "Identified" else each.metric) for each in parts[unit]]
            axes.set_yticks(y, [f"{system}, {in_words(detail)}" for system, detail in details])
            axes.set_xlabel(f"{unit}, %")
        return _legend(figure, both[0], 2)

    def conditions(self) -> Figure:
        title = self._titled("Matched and cross-chapter speech, with 95% intervals")
        figure, both = panels(title, 2, share_y=True, height=4.8)
        for axes, metric in zip(both, ("identification", "eer"), strict=True):
            for number, condition in enumerate(CORE_CONDITIONS):
                if results := where(self.results, *EVERY_SYSTEM, condition=condition, metric=metric):
                    y = -np.arange(len(results))
                    _dots(axes, results, y + 0.15 - 0.3 * number, number, in_words(condition))
                    axes.set_yticks(y, [result.system for result in results])
            axes.set_xlabel(f"{in_words(metric)}, %")
        return _legend(figure, both[0], 2)

    def det(self) -> Figure | None:
        jobs = [job for system in (*paper2.TABLE_1, *ours.SYSTEMS) for job in self.run.select("main", system)]
        if not jobs:
            return None
        conditions = [name for name in CORE_CONDITIONS if name in jobs[0].trials]
        title = self._titled("DET curves; a system with almost no errors lies off the axes")
        figure, shown = panels(title, len(conditions), height=4.6)
        ticks, labels, limits = ndtri(_DET_TICKS / 100), [f"{tick:g}" for tick in _DET_TICKS], ndtri([0.0003, 0.5])
        for axes, condition in zip(shown, conditions, strict=True):
            for number, job in enumerate(jobs):
                far, frr = ndtri(np.clip(operating_points(*job.trials[condition].split()), 1e-5, 1 - 1e-5))
                axes.step(far, frr, where="pre", label=job.system, **series(number, marked=False))
            axes.set_xticks(ticks, labels)
            axes.set_yticks(ticks, labels)
            axes.set(xlim=limits, ylim=limits, xlabel="FAR, %", ylabel="FRR, %", title=in_words(condition))
            axes.grid(alpha=0.3)
        return _legend(figure, shown[0], 4)

    def confusion(self) -> Figure:
        jobs = sorted(self.run.select("main"), key=lambda job: job.system not in _CONFUSED)[:4]
        title = self._titled("Confusion matrices on matched speech, speakers grouped by sex")
        rows = 2 if len(jobs) == 4 else 1
        figure, shown = panels(title, len(jobs) // rows, rows, height=3.8 * rows)
        order = np.argsort(self.run.corpus.sexes, kind="stable")
        ticks = range(0, len(order), -(-len(order) // 12))
        names = [self.run.corpus.speakers[order[place]][-16:] for place in ticks]
        for axes, job in zip(shown, jobs, strict=True):
            trials, counts = job.trials["matched"], np.zeros((len(order), len(order)))
            np.add.at(counts, (trials.speakers, trials.enrolled[trials.scores.argmax(axis=1)]), 1)
            shares = np.ma.masked_equal(100 * counts / counts.sum(axis=1, keepdims=True), 0)[np.ix_(order, order)]
            image = axes.imshow(shares, vmin=0, vmax=100, interpolation="none")
            axes.set_xticks(ticks, names, rotation=90, fontsize=7)
            axes.set_yticks(ticks, names, fontsize=7)
            axes.set_title(job.system)
        figure.supxlabel("Taken for", fontsize=10)
        figure.supylabel("Speaker", fontsize=10)
        figure.colorbar(image, ax=shown, shrink=0.5, label="Share of the speaker's segments, %")
        return figure

    def sweep(self) -> Figure | None:
        cells = {
            (each.condition, f"{each.system}, {paper1.KERNEL.text(each)}", paper1.PENALTY.text(each)): percentages(
                each
            )[0]
            for each in where(self.results, "sweep")
        }
        if not cells:
            return None
        _, rows, columns = (list(dict.fromkeys(side)) for side in zip(*cells, strict=True))
        validated, tested = (
            np.array([[cells[condition, row, column] for column in columns] for row in rows])
            for condition in ("validation", "matched")
        )
        title = self._titled("Kernel by C: cross-validated identification, % (test in brackets)")
        return heat_map(title, validated, tested, rows, columns)

    def all(self) -> dict[str, Callable[[], Figure | None]]:
        shown: dict[str, Callable[[], Figure | None]] = {
            "conditions": self.conditions,
            "against_published": self.against_published,
        }
        if self.run.select("main", "twsvm"):
            from twinvoice.reporting import planes

            shown |= {"paper1_fig2": planes.linear, "paper1_fig3": planes.non_linear, "paper1_fig4": planes.multi_class}
        return shown | {
            "paper1_fig5": self.data_size,
            "paper2_fig2": self.far_and_frr,
            "det": self.det,
            "confusion": self.confusion,
            "training_and_width": self.training_and_width,
            "sweep": self.sweep,
        }
