"""A study's results laid out as a table, with the paper's figures beside ours."""

from collections.abc import Iterator, Sequence

from twinvoice.evaluation.evidence import CorpusFacts
from twinvoice.evaluation.results import METRIC, SETTING, Heading, Pivot, Result, in_words
from twinvoice.reporting.cells import Amount, Cell, Phrase, Words, joined, listed
from twinvoice.reporting.formats import Table
from twinvoice.reporting.naming import setting_words, source_note, value_words
from twinvoice.reporting.rows import percentages
from twinvoice.reporting.trial_counts import trial_counts
from twinvoice.studies.glossary import Glossary

RowName = tuple[Words, ...]


def _amount(result: Result) -> Amount:
    value, low, high = percentages(result)
    digits = 2 if result.metric in ("far", "frr", "eer") else 1
    return Amount(value, digits, (low, high), result.errors, result.estimate.n)


class _Layout:
    def __init__(self, pivot: Pivot, corpus: CorpusFacts, glossary: Glossary) -> None:
        self.pivot, self.corpus, self.glossary = pivot, corpus, glossary
        self.in_rows = bool(pivot.original and pivot.original.in_rows)
        keys = {tuple(result.variant) for result in pivot.results}
        # Where every row sets the same one key, that key heads the column.
        self.only_key = only[0] if len(keys) == 1 and len(only := keys.pop()) == 1 else None

    def _title(self, heading: Heading) -> Words:
        return self.glossary.term("setting", self.only_key) if heading is SETTING and self.only_key else heading.title

    def _words(self, heading: Heading, result: Result) -> Words:
        if heading is SETTING:
            if self.only_key and heading in self.pivot.down:
                return value_words(result.variant[self.only_key])
            return setting_words(result.variant, self.glossary)
        return self.glossary.term(heading.kind, heading.text(result)) if heading.kind else heading.text(result)

    def _column(self, result: Result, whose: str = "") -> Phrase:
        names = [*(self._words(heading, result) for heading in self.pivot.across), whose]
        return joined([joined(names, ", "), " (points)" if result.is_difference else " (%)"])

    def _placed(self, result: Result) -> Iterator[tuple[RowName, Phrase, Amount]]:
        """The row and the column of the paper's figure, if there is one, and then of ours."""
        row = tuple(self._words(heading, result) for heading in self.pivot.down)
        if result.published is None:
            yield row, self._column(result), _amount(result)
            return
        theirs = self.pivot.original.corpora[result.subset] if self.pivot.original else ""
        if self.in_rows:
            who = "" if result.subset == "all" else f", {in_words(result.subset).lower()}"
            yield (f"Published: {theirs}",), self._column(result), Amount(result.published)
            yield (f"Ours: {self.corpus.label}{who}",), self._column(result), _amount(result)
        else:
            published = f"published on {theirs}" if theirs else "published"
            yield row, self._column(result, published), Amount(result.published)
            yield row, self._column(result, f"ours on {self.corpus.label}"), _amount(result)

    def _caption(self, results: Sequence[Result]) -> Phrase:
        measures = dict.fromkeys(self.glossary.term("measure", result.metric) for result in results)
        is_headed = METRIC in (*self.pivot.down, *self.pivot.across)
        sentences: list[Words] = [
            "" if is_headed else joined(["Measure: ", listed(measures), "."]),
            ("Each of our figures has its ", self.glossary.term("notion", "interval"), "."),
            self.pivot.note,
            trial_counts(results, self.glossary),
            source_note(self.corpus),
        ]
        return joined(sentences, " ")

    def table(self) -> Table:
        pivot, cells = self.pivot, dict[RowName, dict[Phrase, Amount]]()
        for result in pivot.results:
            for row, column, amount in self._placed(result):
                cells.setdefault(row, {})[column] = amount
        columns = list(dict.fromkeys(column for line in cells.values() for column in line))
        names: list[Words] = ["Speech"] if self.in_rows else [self._title(heading) for heading in pivot.down]
        body: list[list[Cell]] = [[*row, *map(line.get, columns)] for row, line in cells.items()]
        original = pivot.original.label if pivot.original else ""
        if not original and any(result.published is not None for result in pivot.results):
            original = "Published and ours"
        return Table(
            pivot.name, pivot.title, self._caption(pivot.results), [*names, *columns], body, len(names), original
        )


def pivot_table(pivot: Pivot, corpus: CorpusFacts, glossary: Glossary) -> Table:
    return _Layout(pivot, corpus, glossary).table()
