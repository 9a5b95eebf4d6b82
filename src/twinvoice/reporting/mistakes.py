"""The figures that are drawn from single trials: DET curves and confusion matrices."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.special import ndtri

from twinvoice.evaluation.results import in_words
from twinvoice.evaluation.scores import Scores
from twinvoice.evaluation.stages import CORE_CONDITIONS
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.metrics.detection import Trials, operating_points
from twinvoice.reporting.style import COLOURS, add_legend, panels, series, wrapped
from twinvoice.studies import ours, paper2
from twinvoice.studies.glossary import Glossary

_DET_TICKS = np.array([0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60, 80]) / 100
_LEAST_FAR, _MOST_ERRORS = 1e-4, 0.9  # no axis goes beyond these
_STRICT_FAR = 5e-4
_CONFUSED = ("twsvm", "gmm", "dtcwt_rvm", "best")
_SEXES = {"F": "Women", "M": "Men"}
_MOST_NAMED = 10  # speakers along an axis
_OFTEN = 0.25  # of a speaker's segments


def _deviates(rates: np.ndarray) -> np.ndarray:
    """A DET curve's axes are those of the normal distribution. No errors at all lies beyond their ends."""
    return ndtri(np.clip(rates, 1e-7, 1 - 1e-7))


def _draw_det(axes: Axes, jobs: Sequence[Scores], condition: str, glossary: Glossary) -> list[Line2D]:
    """The axes start just short of one error, and reach each system's FAR at one miss and FRR at a strict FAR."""
    trials = [job.trials[condition].split() for job in jobs]
    genuine, impostor = trials[0]
    least_far, least_frr = max(0.7 / len(impostor), _LEAST_FAR), 0.7 / len(genuine)
    most_far, most_frr = 4 * least_far, 4 * least_frr
    lines = []
    for number, (job, scores) in enumerate(zip(jobs, trials, strict=True)):
        far, frr = operating_points(*scores)
        most_far = max(most_far, far[frr > least_frr].max())
        most_frr = max(most_frr, frr[far <= max(least_far, _STRICT_FAR)].min())
        x, y, name = _deviates(far), _deviates(frr), glossary.term("system", job.system).name
        lines += axes.step(x, y, where="pre", label=name, markevery=(number / 50, 0.16), **series(number))
    ticks, labels = _deviates(_DET_TICKS), [f"{100 * tick:g}" for tick in _DET_TICKS]
    axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks, labels)
    axes.set_xlim(*_deviates(np.array([least_far, min(1.5 * most_far, _MOST_ERRORS)])))
    axes.set_ylim(*_deviates(np.array([least_frr, min(1.2 * most_frr, _MOST_ERRORS)])))
    axes.set(xlabel="FAR, %", ylabel="FRR, %", title=f"{in_words(condition).capitalize()} speech")
    axes.grid()
    return lines


def det_curves(run: StoredRun, glossary: Glossary) -> Figure | None:
    jobs = [job for system in (*paper2.TABLE_1, *ours.SYSTEMS) for job in run.select("main", system)]
    if not jobs:
        return None
    conditions = [name for name in CORE_CONDITIONS if name in jobs[0].trials]
    title = f"DET curves; a system whose EER is 0 has none\n{run.corpus.label}"
    figure, shown = panels(title, rows=len(conditions), height=0.9 + 3 * len(conditions))
    for axes, condition in zip(shown, conditions, strict=True):
        keys = _draw_det(axes, jobs, condition, glossary)
    return add_legend(figure, keys, 2)


def _draw_confusions(axes: Axes, trials: Trials, order: np.ndarray) -> list[Line2D]:
    """Cells are markers, which stay visible among hundreds of speakers."""
    counts = np.zeros((len(order), len(order)))
    np.add.at(counts, (trials.speakers, trials.enrolled[trials.scores.argmax(axis=1)]), 1)
    shares = (counts / counts.sum(axis=1, keepdims=True))[np.ix_(order, order)]
    is_right = np.eye(len(order), dtype=bool)
    size = float(np.clip(100 / len(order), 1, 7))  # in points, of which a panel has over 100
    kinds = [
        ("Named rightly", is_right & (shares > 0), "#c4c4c4"),
        (f"Wrongly, in up to {_OFTEN:.0%} of the speaker's segments", ~is_right & (shares > 0), COLOURS[1]),
        ("Wrongly, in more", ~is_right & (shares > _OFTEN), "black"),
    ]
    keys = []
    for label, cells, colour in kinds:
        rows, columns = np.nonzero(cells)
        axes.plot(columns, rows, "s", color=colour, markersize=size, markeredgewidth=0)
        keys.append(Line2D([], [], linestyle="none", marker="s", color=colour, markersize=5, label=label))
    axes.set(xlim=(-0.5, len(order) - 0.5), ylim=(len(order) - 0.5, -0.5))
    axes.spines[:].set_visible(True)
    return keys


def _label_speakers(axes: Axes, names: Sequence[str], sexes: Sequence[str]) -> None:
    """By name if they are few, and otherwise by sex."""
    axes.tick_params(length=0)
    if len(names) <= _MOST_NAMED:
        endings = [name if len(name) <= 7 else f"\N{HORIZONTAL ELLIPSIS}{name[-6:]}" for name in names]
        axes.set_xticks(range(len(names)), endings, rotation=90)
        axes.set_yticks(range(len(names)), endings)
        return
    starts = {sex: sexes.index(sex) for sex in dict.fromkeys(sexes)}
    middles = [start + (sexes.count(sex) - 1) / 2 for sex, start in starts.items()]
    labels = [_SEXES.get(sex, "") for sex in starts]
    axes.set_xticks(middles, labels)
    axes.set_yticks(middles, labels, rotation=90, va="center")
    for start in list(starts.values())[1:]:
        axes.axhline(start - 0.5, color="#aaaaaa", linewidth=0.5, zorder=0)
        axes.axvline(start - 0.5, color="#aaaaaa", linewidth=0.5, zorder=0)


def confusion_matrices(run: StoredRun, glossary: Glossary) -> Figure:
    jobs = sorted(run.select("main"), key=lambda job: job.system not in _CONFUSED)[:4]
    columns, rows = min(len(jobs), 2), (len(jobs) + 1) // 2
    title = f"Confusion matrices on matched speech\n{run.corpus.label}"
    figure, shown = panels(title, columns, rows, height=0.9 + 3.7 * rows / columns)
    order = np.argsort(run.corpus.sexes, kind="stable")
    names, sexes = [run.corpus.speakers[each] for each in order], [run.corpus.sexes[each] for each in order]
    for number, (axes, job) in enumerate(zip(shown, jobs, strict=False)):
        keys = _draw_confusions(axes, job.trials["matched"], order)
        _label_speakers(axes, names, sexes)
        axes.set_title(wrapped(glossary.term("system", job.system).name, 24))
        is_first, is_lowest = number % columns == 0, number + columns >= len(jobs)
        axes.set(ylabel="Speaker" if is_first else "", xlabel="Taken for" if is_lowest else "")
        axes.tick_params(labelleft=is_first, labelbottom=is_lowest)
    for unused in shown[len(jobs) :]:
        unused.remove()
    return add_legend(figure, keys, 1)
