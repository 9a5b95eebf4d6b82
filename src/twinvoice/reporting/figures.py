"""The figures that show results."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import ndtri

from twinvoice.evaluation import papers
from twinvoice.evaluation.study import Study
from twinvoice.metrics.detection import operating_points
from twinvoice.reporting.style import COLOURS, MARKERS, heat_map, panels, series
from twinvoice.reporting.tables import LABELS

_DET_TICKS = np.array([0.1, 0.5, 2, 5, 10, 20, 40])


def _errors(rows: pd.DataFrame) -> list:
    return [rows["value"] - rows["ci_low"], rows["ci_high"] - rows["value"]]


class Figures:
    def __init__(self, study: Study, results: pd.DataFrame) -> None:
        self.study, self.results = study, results

    def _rows(self, *tables: str, **wanted: str) -> pd.DataFrame:
        rows = self.results[self.results["table"].isin(tables)]
        return rows[(rows[list(wanted)] == pd.Series(wanted, dtype=object)).all(axis=1)]

    def _panels(self, title: str, *shape: int, **options: Any) -> tuple[Figure, Any]:
        return panels(f"{title}\n{self.study.corpus['label']}", *shape, **options)

    def _curves(self, axes: Any, table: str, label: str) -> None:
        rows = self._rows(table, condition="matched")
        rows = rows.assign(x=[float(variant.partition("=")[2]) for variant in rows["variant"]]).sort_values("x")
        for number, system in enumerate(papers.PAPER1_SYSTEMS):
            if len(own := rows[rows["system"] == system]):
                axes.plot(own["x"], own["value"], label=system, **series(number))
                axes.fill_between(own["x"], own["ci_low"], own["ci_high"], color=COLOURS[number], alpha=0.12, lw=0)
        axes.set(xlabel=label, ylabel="Identified, %")
        axes.set_xticks(rows["x"].unique(), [f"{x:g}" for x in rows["x"].unique()])

    def _two_curves(self, title: str, *shown: tuple[str, str]) -> Figure:
        figure, both = self._panels(f"{title}, with 95% intervals", 2, height=3.9)
        for axes, (table, label) in zip(both, shown, strict=True):
            if table == "kernel_width":
                axes.set_xscale("log")
                axes.minorticks_off()
            self._curves(axes, table, label)
        figure.legend(*both[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
        return figure

    def data_size(self) -> Figure:
        shown = ("test_size", "Test segments"), ("speaker_count", "Speakers")
        return self._two_curves("Paper 1, Fig. 5: identification as the test grows", *shown)

    def training_and_width(self) -> Figure:
        shown = ("training_size", "Training segments a speaker"), ("kernel_width", "gamma times dimensions")
        return self._two_curves("Identification by training speech and by kernel width", *shown)

    def far_and_frr(self) -> Figure:
        figure, (ours, theirs) = self._panels("Paper 2, Fig. 2: FAR and FRR", 2, sharey=True, height=3.9)
        for number, metric in enumerate(("far", "frr")):
            rows = self._rows("paper2_table1", condition="matched", metric=metric)
            x, look = (
                np.arange(len(rows)) + 0.4 * number - 0.2,
                {"color": COLOURS[number], "hatch": "//" * number},
            )
            ours.bar(x, rows["value"], 0.4, yerr=_errors(rows), label=LABELS[metric], **look)
            theirs.bar(x, rows["published"], 0.4, **look)
        for axes, title in (ours, "Ours, with 95% intervals"), (theirs, "Published, on other speech"):
            axes.set_xticks(range(len(rows)), rows["system"], rotation=30, ha="right")
            axes.set_title(title)
        ours.set_ylabel("Error, %")
        ours.legend()
        return figure

    def _dots(self, axes: Any, rows: pd.DataFrame, y: np.ndarray, number: int, label: str) -> None:
        axes.errorbar(rows["value"], y, xerr=_errors(rows), label=label, **series(number) | {"linestyle": "none"})
        axes.grid(axis="x", alpha=0.3)

    def against_published(self) -> Figure:
        figure, both = self._panels("Ours, with 95% intervals, against the published figures", 2, height=4.8)
        rows = self.results[self.results["published"].notna()].sort_values(["table", "system"], kind="stable")
        identified = rows["metric"] == "identification"
        for axes, part, unit in zip(both, (rows[identified], rows[~identified]), ("Identified", "Error"), strict=True):
            y = -np.arange(len(part))
            self._dots(axes, part, y, 0, "Ours")
            axes.scatter(part["published"], y, color=COLOURS[1], marker=MARKERS[3], s=18, label="Published", zorder=3)
            details = part["subset" if unit == "Identified" else "metric"].map(LABELS)
            axes.set_yticks(y, part["system"] + ", " + details)
            axes.set_xlabel(f"{unit}, %")
        figure.legend(*both[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
        return figure

    def conditions(self) -> Figure:
        figure, both = self._panels("Matched and cross-chapter speech, with 95% intervals", 2, sharey=True, height=4.8)
        for axes, metric in zip(both, ("identification", "eer"), strict=True):
            for number, condition in enumerate(("matched", "cross_chapter")):
                if len(rows := self._rows("conditions", "improved", condition=condition, metric=metric)):
                    self._dots(
                        axes,
                        rows,
                        0.15 - 0.3 * number - np.arange(len(rows)),
                        number,
                        LABELS.get(condition, condition),
                    )
                    axes.set_yticks(-np.arange(len(rows)), rows["system"])
            axes.set_xlabel(f"{LABELS[metric]}, %")
        figure.legend(*both[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
        return figure

    def det(self) -> Figure:
        conditions = [name for name in ("matched", "cross_chapter") if name in self.study.main("best").trials]
        figure, shown = self._panels(
            "DET curves; a system with almost no errors lies off the axes", len(conditions), height=4.6
        )
        for axes, condition in zip(shown, conditions, strict=True):
            for number, system in enumerate(papers.VERIFICATION_SYSTEMS + papers.IMPROVED_SYSTEMS):
                rates = operating_points(*self.study.main(system).trials[condition].split())
                far, frr = ndtri(np.clip(rates, 1e-5, 1 - 1e-5))
                axes.step(far, frr, where="pre", label=system, **series(number) | {"marker": ""})
            ticks, limits = (
                (ndtri(_DET_TICKS / 100), [f"{tick:g}" for tick in _DET_TICKS]),
                ndtri([0.0003, 0.5]),
            )
            axes.set_xticks(*ticks)
            axes.set_yticks(*ticks)
            axes.set(
                xlim=limits,
                ylim=limits,
                xlabel="FAR, %",
                ylabel="FRR, %",
                title=LABELS.get(condition, condition),
            )
            axes.grid(alpha=0.3)
        figure.legend(*shown[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
        return figure

    def confusion(self) -> Figure:
        figure, shown = self._panels("Confusion matrices on matched speech, speakers grouped by sex", 2, 2, height=7.6)
        order = np.argsort(self.study.sexes, kind="stable")
        for axes, system in zip(shown, ("twsvm", "gmm", "dtcwt_rvm", "best"), strict=True):
            trials, counts = self.study.main(system).trials["matched"], np.zeros((len(order), len(order)))
            np.add.at(counts, (trials.speakers, trials.enrolled[trials.scores.argmax(axis=1)]), 1)
            shares = np.ma.masked_equal(100 * counts / counts.sum(axis=1, keepdims=True), 0)[np.ix_(order, order)]
            image = axes.imshow(shares, vmin=0, vmax=100, interpolation="none")
            step = -(-len(order) // 12)
            ticks = (
                range(0, len(order), step),
                [self.study.corpus["speakers"][s][-16:] for s in order[::step]],
            )
            axes.set_xticks(*ticks, rotation=90, fontsize=7)
            axes.set_yticks(*ticks, fontsize=7)
            axes.set_title(system)
        figure.supxlabel("Taken for", fontsize=10)
        figure.supylabel("Speaker", fontsize=10)
        figure.colorbar(image, ax=shown, shrink=0.5, label="Share of the speaker's segments, %")
        return figure

    def sweep(self) -> Figure:
        rows = self._rows("sweep")
        kernel, penalty = (rows["variant"].str.split(", ").str[part] for part in (0, 1))
        rows = rows.assign(line=rows["system"] + ", " + kernel, penalty=penalty)
        validated, tested = (
            rows[rows["condition"] == condition].pivot_table("value", "line", "penalty", sort=False)
            for condition in ("validation", "matched")
        )
        title = f"Kernel by C: cross-validated identification, % (test in brackets)\n{self.study.corpus['label']}"
        return heat_map(title, validated.to_numpy(), tested.to_numpy(), list(validated.index), list(validated.columns))

    def all(self) -> dict[str, Callable[[], Figure]]:
        from twinvoice.reporting import planes

        return {
            "conditions": self.conditions,
            "against_published": self.against_published,
            "paper1_fig2": planes.linear,
            "paper1_fig3": planes.non_linear,
            "paper1_fig4": planes.multi_class,
            "paper1_fig5": self.data_size,
            "paper2_fig2": self.far_and_frr,
            "det": self.det,
            "confusion": self.confusion,
            "training_and_width": self.training_and_width,
            "sweep": self.sweep,
        }
