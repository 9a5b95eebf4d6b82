"""Typed results laid out as tables of text. `source` ends each caption, and says what speech it was."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from twinvoice.evaluation.results import Pivot, Result, TimeTable
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.evaluation.timing import STEPS, Times
from twinvoice.reporting.formats import MINUS, Name, Table
from twinvoice.reporting.rows import Verdict, percentages, time_ratio

NOT_RUN = "n/a"


def number(value: float, digits: int = 1) -> str:
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", MINUS)


def with_interval(value: float, low: float, high: float, digits: int = 1, unit: str = "") -> str:
    return f"{number(value, digits)}{unit} ({number(low, digits)} to {number(high, digits)})"


def figure(result: Result) -> str:
    return with_interval(*percentages(result), 2 if result.metric in ("far", "frr", "eer") else 1)


def effect(verdict: Verdict) -> str:
    if verdict.claim.unit == "ratio":
        return with_interval(*verdict.figures, 2, " times")
    return with_interval(*verdict.figures, 1, " points")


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


def verdict_tables(verdicts: Sequence[Verdict], source: str) -> Iterator[Table]:
    def line(verdict: Verdict) -> list[str]:
        claim, outcome = verdict.claim, verdict.finding.verdict
        if claim.timed:
            outcome += " (depends on the implementation)"
        needs = f"above {verdict.shown(claim.margin):g}".replace("-", MINUS)
        return [str(verdict.paper), claim.text, outcome, verdict.finding.comparison, effect(verdict), needs]

    first = [verdict for verdict in verdicts if not verdict.repeat]
    caption = f"Each effect has its paired 95% interval; of several comparisons, the least favourable. {source}"
    header = ["Paper", "Claim", "Verdict", "Comparison", "Effect", "Needs"]
    yield Table("verdicts", "Verdicts", caption, header, [line(verdict) for verdict in first])
    if len(repeats := sorted({verdict.repeat for verdict in verdicts})) > 1:
        body = [
            [claim.text, *(f"{each.finding.verdict}: {effect(each)}" for each in verdicts if each.claim is claim)]
            for claim in (verdict.claim for verdict in first if not verdict.claim.timed)
        ]
        header = ["Claim", *(f"Seed + {repeat}" for repeat in repeats)]
        yield Table("verdicts_by_seed", "Verdicts under other seeds", caption, header, body)


def time_table(table: TimeTable, times: Times, source: str) -> Table:
    header = ["System", "Extraction", "Training", "Scoring", "Total", f"Ratio to {table.reference}"]
    if table.published:
        header += ["Paper: seconds", "Paper: ratio"]
    body = []
    for system in times.seconds:
        ratio = time_ratio(table, times, system)
        line = [system, *(f"{1000 * np.median(times.of(system, step)):.1f}" for step in (*STEPS, "total"))]
        line.append(NOT_RUN if ratio is None else f"{ratio:.2f}")
        if paper := table.published.get(system):
            line += [f"{paper:g}", f"{paper / table.published[table.reference]:.2f}"]
        body.append(line)
    repeats = len(times.of(body[0][0]))
    caption = (
        f"Milliseconds on one thread, medians of {repeats} repeats, for {times.speakers} speakers and "
        f"{times.audio_seconds} s of decoded audio; {times.hardware}. {source}"
    )
    return Table(table.name, table.title, caption, header, body)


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
