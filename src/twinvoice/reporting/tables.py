"""The tables that are no pivots of error rates: times, plain figures, chosen settings and confusions."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from twinvoice.evaluation.evidence import CorpusFacts
from twinvoice.evaluation.results import Listing, TimeTable
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.evaluation.terms import Term
from twinvoice.evaluation.timing import Times
from twinvoice.reporting.cells import Amount, Cell, Name, Words, listed, plain
from twinvoice.reporting.formats import Table
from twinvoice.reporting.naming import setting_words, source_note
from twinvoice.reporting.rows import time_ratio
from twinvoice.studies.glossary import Glossary
from twinvoice.studies.readings import Selection

_COMMONEST = 10


def _gridded(lines: Sequence[Mapping[Words, Cell]]) -> tuple[list[Words], list[list[Cell]]]:
    """The header and the rows, from each row's cells by their headings."""
    header = list(dict.fromkeys(heading for line in lines for heading in line))
    return header, [[line.get(heading) for heading in header] for line in lines]


def _how_timed(table: TimeTable, measured: Sequence[Times], corpus: CorpusFacts) -> str:
    first, sizes = measured[0], dict.fromkeys(str(times.speakers) for times in measured)
    return (
        f"Medians of {len(first.systems[0].of('training'))} repeats on one thread, from decoded audio; "
        f"{first.hardware}. We timed {plain(listed(sizes))} speakers, and the paper had {table.speakers}. "
        f"{source_note(corpus)}"
    )


def _steps_table(
    name: str, table: TimeTable, measured: Sequence[Times], corpus: CorpusFacts, glossary: Glossary
) -> Table:
    """A row for each size and system of the main reading."""
    lines, reference = [], glossary.term("system", table.reference)
    for times in measured:
        for system, own in (timed := times.under({})).items():
            line: dict[Words, Cell] = {"System": glossary.term("system", system), "Speakers": Amount(times.speakers)}
            for step in own.steps:
                line[f"{step.capitalize()} (ms)"] = Amount(1000 * float(np.median(own.of(step))), 1)
            for step in [step for step in own.steps if step == "total" or (step == "training" and not table.published)]:
                if (ratio := time_ratio(table, timed, system, step)) is not None:
                    line[f"{step.capitalize()}, ratio to ", reference] = Amount(ratio, 2)
            lines.append(line)
    title = f"{table.title}, step by step"
    return Table(name, title, _how_timed(table, measured, corpus), *_gridded(lines), keys=2)


def _published_times(table: TimeTable, times: Times, corpus: CorpusFacts, glossary: Glossary) -> Table:
    lines, reference, timed = [], glossary.term("system", table.reference), times.under({})
    published = f"published on {table.original.corpora['all']}" if table.original else "published"
    for system in (system for system in table.published if system in timed):
        seconds, ratio = table.published[system], time_ratio(table, timed, system, "total")
        line: dict[Words, Cell] = {"System": glossary.term("system", system), f"Time, {published} (s)": Amount(seconds)}
        line[f"Time, ours on {corpus.label} (s)"] = Amount(float(np.median(timed[system].of("total"))), 3)
        line["Ratio to ", reference, ", published"] = Amount(seconds / table.published[table.reference], 2)
        line["Ratio to ", reference, ", ours"] = None if ratio is None else Amount(ratio, 2)
        lines.append(line)
    caption = (
        "The machines and the speech differ, so only the ratios can be compared. Ours is the time to extract "
        f"features, train and score. {_how_timed(table, [times], corpus)}"
    )
    original = table.original.label if table.original else "Published and ours"
    return Table(table.name, table.title, caption, *_gridded(lines), original=original)


def time_tables(
    table: TimeTable, measured: Sequence[Times], corpus: CorpusFacts, glossary: Glossary
) -> Iterator[Table]:
    """If the paper gives times, they come first, as it has them."""
    if table.published:
        yield _published_times(table, measured[0], corpus, glossary)
    yield _steps_table(f"{table.name}_steps" if table.published else table.name, table, measured, corpus, glossary)


def listing_table(listing: Listing, corpus: CorpusFacts, glossary: Glossary) -> Table:
    lines = []
    for code, figures in listing.rows.items():
        line: dict[Words, Cell] = {listing.kind.capitalize(): glossary.term(listing.kind, code)}
        for heading, value in figures.items():
            line[heading] = Amount(value, None if isinstance(value, int) else listing.digits)
        lines.append(line)
    return Table(listing.name, listing.title, f"{listing.note} {source_note(corpus)}", *_gridded(lines))


def selection_table(selections: Sequence[Selection], corpus: CorpusFacts, glossary: Glossary) -> Table:
    body: list[list[Cell]] = []
    for selection in selections:
        winner = selection.winner
        held_out = [job.trials["validation"].correct for job in (winner, selection.ranked[-1])]
        rates = [Amount(100 * float(correct.mean()), 1, trials=len(correct)) for correct in held_out]
        system, chosen = glossary.term("system", winner.system), setting_words(winner.variant | winner.choice, glossary)
        body.append([system, Amount(len(selection.ranked)), chosen, *rates, "yes" if selection.default_wins else "no"])
    header = ["System", "Candidates", "Winner", "Its rate (%)", "The last one's (%)", "Is the default"]
    windows = max((len(each.winner.trials["validation"].correct) for each in selections), default=0)
    caption = (
        "The ",
        glossary.term("condition", "validation"),
        f" identification of {windows:,} windows of training speech, from {len(corpus.speakers)} speakers. Ties go "
        f"to the lower EER. {source_note(corpus)}",
    )
    return Table("main_reading", "How the main reading was chosen", caption, header, body)


def chosen_table(run: StoredRun, glossary: Glossary) -> Table:
    body: list[list[Cell]] = []
    for job in run.select("main"):
        chosen, threshold = setting_words(job.choice, glossary), Amount(job.thresholds["verification"], 4)
        body.append([glossary.term("system", job.system), chosen or "none", threshold])
    caption = (
        f"From cross-validation on the training audio of {len(run.corpus.speakers)} speakers, with no test trial. "
        f"A claimed identity is accepted if its score reaches the threshold. {source_note(run.corpus)}"
    )
    return Table("chosen", "Chosen settings and thresholds", caption, ["System", "Chosen", "Threshold"], body)


def confusions_table(run: StoredRun, glossary: Glossary) -> Table:
    names, mistakes = run.corpus.speakers, Counter[tuple[int, int]]()
    for job in (jobs := run.select("main")):
        wrong = job.trials["matched"].rows(~job.trials["matched"].correct)
        mistakes.update(zip(wrong.speakers.tolist(), wrong.enrolled[wrong.scores.argmax(axis=1)].tolist(), strict=True))
    body: list[list[Cell]] = [
        [Name(names[a]), Name(names[b]), Amount(count)] for (a, b), count in mistakes.most_common(_COMMONEST)
    ]
    caption = (
        f"Summed over every system of the run, {len(jobs)} in all, on the {len(names) * run.corpus.test_count:,} ",
        glossary.term("condition", "matched"),
        f" test segments of {len(names)} speakers. {source_note(run.corpus)}",
    )
    return Table("confusions", "The commonest confusions", caption, ["Speaker", "Taken for", "Segments"], body, keys=2)


def glossary_table(terms: Sequence[Term]) -> Table:
    body = [[term.name, term.code, term.definition] for term in terms]
    caption = "The code is the name in the settings, the commands and the CSV files."
    return Table("glossary", "Systems, measures and conditions", caption, ["Name", "Code", "Meaning"], body)
