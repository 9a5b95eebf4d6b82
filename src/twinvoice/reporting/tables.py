"""Typed results laid out as tables of text. `source` ends each caption, and says what speech it was."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from twinvoice.evaluation.results import Pivot, Result, TimeTable, spelled
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.evaluation.timing import Times
from twinvoice.reporting.formats import Name, Table, number, with_interval
from twinvoice.reporting.rows import percentages, time_ratio
from twinvoice.studies.readings import Selection

NOT_RUN = "n/a"


def figure(result: Result) -> str:
    text = with_interval(*percentages(result), 2 if result.metric in ("far", "frr", "eer") else 1)
    if result.errors is None:
        return text
    return f"{text.removesuffix(')')}; {result.errors} {'error' if result.errors == 1 else 'errors'})"


def pivot_table(pivot: Pivot, source: str) -> Table:
    """Each column is followed by the paper's figure, if there is one."""
    cells: dict[tuple[str, ...], dict[str, str]] = {}
    for result in pivot.results:
        line = cells.setdefault(tuple(heading.text(result) for heading in pivot.down), {})
        column = ", ".join(heading.text(result) for heading in pivot.across)
        line[column] = figure(result)
        if result.published is not None:
            line[f"Paper: {column}"] = f"{result.published:g}"
    frame = pd.DataFrame(list(cells.values())).fillna(NOT_RUN)
    header = [*(heading.title for heading in pivot.down), *frame.columns]
    body = [[*key, *line] for key, line in zip(cells, frame.to_numpy().tolist(), strict=True)]
    caption = " ".join(filter(None, ["Percent, with 95% intervals.", pivot.note, source]))
    return Table(pivot.name, pivot.title, caption, header, body)


def time_table(table: TimeTable, measured: Sequence[Times], source: str) -> Table:
    """A row for each size and system of the main reading."""
    lines = []
    for times in measured:
        for system, own in (timed := times.under({})).items():
            line = {"Speakers": str(times.speakers), "System": system}
            line |= {step.capitalize(): f"{1000 * np.median(own.of(step)):.1f}" for step in own.steps}
            for step in [step for step in own.steps if step == "total" or (step == "training" and not table.published)]:
                if (ratio := time_ratio(table, timed, system, step)) is not None:
                    line[f"{step.capitalize()}, ratio to {table.reference}"] = f"{ratio:.2f}"
            if (paper := table.published.get(system)) and times is measured[0]:
                line |= {
                    "Paper: seconds": f"{paper:g}",
                    "Paper: ratio": f"{paper / table.published[table.reference]:.2f}",
                }
            lines.append(line)
    frame, first = pd.DataFrame(lines).fillna(NOT_RUN), measured[0]
    caption = (
        f"Milliseconds on one thread from decoded audio, medians of {len(first.systems[0].of('training'))} repeats; "
        f"{first.hardware}. The paper had {table.speakers} speakers. {source}"
    )
    return Table(table.name, table.title, caption, list(frame.columns), frame.to_numpy().tolist())


def selection_table(selections: Sequence[Selection], source: str) -> Table:
    body = []
    for selection in selections:
        winner = selection.winner
        rates = [f"{100 * job.trials['validation'].correct.mean():.1f}" for job in (winner, selection.ranked[-1])]
        is_default = "yes" if selection.default_wins else "no"
        body.append(
            [winner.system, str(len(selection.ranked)), spelled(winner.variant | winner.choice), *rates, is_default]
        )
    header = ["System", "Candidates", "Winner", "Its rate", "The last one's", "Is the default"]
    caption = f"Percent identified in cross-validation on training audio; ties go to the lower EER. {source}"
    return Table("main_reading", "How the main reading was chosen", caption, header, body)


def chosen_table(run: StoredRun, source: str) -> Table:
    body = []
    for job in run.select("main"):
        chosen = ", ".join(f"{key}={value}" for key, value in job.choice.items())
        body.append([job.system, chosen or "none", number(job.thresholds["verification"], 4)])
    caption = f"From cross-validation on training audio. {source}"
    return Table("chosen", "Chosen settings and thresholds", caption, ["System", "Chosen", "Threshold"], body)


def confusions_table(run: StoredRun, source: str) -> Table:
    names, mistakes = run.corpus.speakers, Counter[tuple[int, int]]()
    for job in run.select("main"):
        wrong = job.trials["matched"].rows(~job.trials["matched"].correct)
        mistakes.update(zip(wrong.speakers.tolist(), wrong.enrolled[wrong.scores.argmax(axis=1)].tolist(), strict=True))
    body = [[Name(names[a]), Name(names[b]), str(count)] for (a, b), count in mistakes.most_common(10)]
    caption = f"Matched test segments, summed over all systems. {source}"
    return Table("confusions", "The commonest confusions", caption, ["Speaker", "Taken for", "Segments"], body)
