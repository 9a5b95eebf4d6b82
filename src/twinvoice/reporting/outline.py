"""Where each table and figure stands on the page, and its number there."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

from twinvoice.evaluation.verdicts import Verdict
from twinvoice.params import load_yaml
from twinvoice.reporting.formats import Table
from twinvoice.reporting.report import Report
from twinvoice.reporting.verdicts import tally
from twinvoice.schema import checked

_UNFOLDED = ("others", "improved")  # of our own tables
_EVERY_CLAIM = "verdicts_brief"  # shows any claim that has no table of its own
_ONLY_AS_FILES = "verdicts"  # the list of verdicts says all that it does
_FIRST_FIGURES, _UNLISTED_FIGURES, _READINGS = "Summary", "Our further figures", "Each claim in every reading"
_MOST_COLUMNS = 7  # besides those that name a row; more would not fit on paper


@dataclass(frozen=True)
class Captioned:
    name: str
    label: str
    caption: str


def in_parts(table: Table) -> list[Table]:
    """A wide table as several narrower ones, each with the columns that name the rows."""
    keys, count = table.keys, len(table.header) - table.keys
    width = ceil(count / ceil(count / _MOST_COLUMNS))
    return [
        replace(
            table,
            header=[*table.header[:keys], *table.header[start : start + width]],
            rows=[[*row[:keys], *row[start : start + width]] for row in table.rows],
        )
        for start in range(keys, len(table.header), width)
    ]


def _readings_caption(verdict: Verdict) -> str:
    claim = f'Paper {verdict.paper}, "{verdict.claim.text}".'
    if not verdict.claim.has_readings:
        return f"{claim} Its effect on each corpus, against what it needs. No open choice is varied for it."
    return (
        f"{claim} Its effect in each reading, with 95% intervals, against what it needs. The marks show the choices "
        "that make up each reading."
    )


class Outline:
    def __init__(self, report: Report, figure_titles: Mapping[str, str]) -> None:
        self.verdicts = [verdict for verdict in report.verdicts if not verdict.repeat]
        shown = [table for table in report.tables.values() if table.name != _ONLY_AS_FILES]
        self.papers_tables = [table for table in shown if table.original]
        self.our_tables = [report.tables[name] for name in _UNFOLDED if name in report.tables]
        self.further_tables: dict[str, list[Table]] = {}
        for table in shown:
            if not table.original and table.name not in _UNFOLDED:
                self.further_tables.setdefault(table.topic, []).append(table)
        ours = [*self.our_tables, *(table for some in self.further_tables.values() for table in some)]
        self.table_labels = {table.name: table.original for table in self.papers_tables}
        self.table_labels |= {table.name: f"Our table {number}" for number, table in enumerate(ours, 1)}

        self.figures: dict[str, Captioned] = {}
        self.further_figures: dict[str, list[Captioned]] = {}
        for number, (heading, name, caption) in enumerate(self._captions(figure_titles), 1):
            self.figures[name] = Captioned(name, f"Figure {number}", caption)
            self.further_figures.setdefault(heading, []).append(self.figures[name])
        self.first_figures = self.further_figures.pop(_FIRST_FIGURES, [])

    def _captions(self, titles: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
        """The heading, name and caption of each figure that was drawn, in the page's order."""
        path = Path(__file__).with_name("captions.yaml")
        listed = checked(dict[str, dict[str, str]], load_yaml(path), str(path))
        listed[_READINGS] = {f"readings_{each.claim.name}": _readings_caption(each) for each in self.verdicts}
        known = {name for captions in listed.values() for name in captions}
        listed[_UNLISTED_FIGURES] |= {name: title for name, title in titles.items() if name not in known}
        for heading, captions in listed.items():
            yield from ((heading, name, caption) for name, caption in captions.items() if name in titles)

    def evidence(self, verdict: Verdict) -> dict[str, str]:
        """The text of each link from a verdict, by the place on the page that it leads to."""
        claim = verdict.claim
        tables = [name for name in claim.tables if name in self.table_labels] or [_EVERY_CLAIM]
        links = {f"table-{name}": self.table_labels[name] for name in tables}
        if figure := self.figures.get(claim.figure):
            links[f"figure-{figure.name}"] = figure.label
        if figure := self.figures.get(f"readings_{claim.name}"):
            counts = f"Readings ({tally(verdict)}): " if claim.has_readings else ""
            links[f"figure-{figure.name}"] = counts + figure.label
        return links
