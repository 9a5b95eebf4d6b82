"""The tables that the README and docs quote from the published report, each between two markers."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from twinvoice.params import load_yaml
from twinvoice.reporting.cells import joined
from twinvoice.reporting.conclusions import paper_heading
from twinvoice.reporting.differences import line_differences, read_text
from twinvoice.reporting.formats import Table, markdown_text
from twinvoice.reporting.report import Report
from twinvoice.reporting.sentences import finding_sentences, judgement
from twinvoice.reporting.tables import glossary_table
from twinvoice.reporting.verdicts import basis
from twinvoice.schema import checked
from twinvoice.storage import read_json

PUBLISHED = Path("reports") / "published"
QUOTED = "quoted.json"  # the tables that each document had when the report was published
_OPENING, _CLOSING = re.compile(r"<!-- table: (\w+) -->"), "<!-- end -->"
_LIKE_A_MARKER = re.compile(r"<\W*(table\s*:|end\b)|<!\W*table\W+\w+\W*$|^\W*(table\W+\w+|end)\W*->", re.IGNORECASE)
_INTERVAL = re.compile(r"\d( \w+)? \(\S*\d to \S*\d[;)]")


def project_of(folder: Path) -> Path | None:
    """The project whose documents quote this report; only the published one is quoted."""
    return folder.resolve().parents[1] if folder.resolve().parts[-2:] == PUBLISHED.parts else None


def _findings(report: Report) -> str:
    """Each verdict in words, as the page gives it."""
    lines = [f"**The claims one by one.** {markdown_text(basis(report.verdicts, report.run.corpus))}"]
    for study in report.papers:
        lines += ["", f"{markdown_text(paper_heading(study))}:", ""]
        for verdict in (each for each in report.verdicts if each.paper == study.paper and not each.repeat):
            whose = " (our question)" if verdict.claim.source == "ours" else ""
            words = joined([finding_sentences(verdict, report.glossary), judgement(verdict, report.glossary)], " ")
            lines.append(f"- **{markdown_text(verdict.claim.text)}{whose}: {verdict.outcome}.** {markdown_text(words)}")
    return "\n".join([*lines, ""])


def quotable(report: Report) -> dict[str, str]:
    """Markdown by name: the report's tables, its conclusions and findings, the glossary and the open choices."""
    tables = dict(report.tables)
    used = report.glossary.in_order(term for table in tables.values() for term in table.terms)
    tables["glossary"] = glossary_table([term for term in used if term.kind in ("system", "measure", "condition")])
    choices = [[topic, str(text)] for topic, text in load_yaml(Path(__file__).with_name("choices.yaml")).items()]
    caption = "The main reading is the default in params.yaml."
    tables["choices"] = Table("choices", "Open choices", caption, ["Topic", "Choice and reason"], choices)
    prose = {"conclusions": "\n".join(each.markdown() for each in report.conclusions), "findings": _findings(report)}
    return {name: table.markdown() for name, table in tables.items()} | prose


@dataclass(frozen=True)
class Quotation:
    name: str
    start: int  # its lines, counted from 0, without the markers
    stop: int


def _row_names(row: str) -> set[str]:
    """What its first cell calls it. A system goes by its plain name, by its code, or by both."""
    cell = row.strip("| ").partition("|")[0]
    return {name.strip("`) ") for name in cell.split("(`")}


class Document:
    def __init__(self, path: Path) -> None:
        self.path, self.lines = path, read_text(path).split("\n")
        self.quotations: list[Quotation] = []
        self._faults: list[tuple[int, str]] = []
        self._prose: dict[int, str] = {}  # the lines outside quotations and code blocks
        self._find_quotations()

    def _outside_code(self) -> Iterator[tuple[int, str]]:
        in_code = False
        for number, line in enumerate(self.lines):
            if line.lstrip().startswith(("```", "~~~")):
                in_code = not in_code
            elif not in_code:
                yield number, line.strip()

    def _find_quotations(self) -> None:
        name, start = "", 0  # of the quotation that is open
        for number, line in self._outside_code():
            if opening := _OPENING.fullmatch(line):
                if name:
                    self._faults.append((start - 1, f"the table {name} has no {_CLOSING}"))
                name, start = opening[1], number + 1
            elif line == _CLOSING:
                if name:
                    self.quotations.append(Quotation(name, start, number))
                else:
                    self._faults.append((number, f"{_CLOSING} closes no <!-- table: NAME -->"))
                name = ""
            elif _LIKE_A_MARKER.search(re.sub(r"`[^`]*`", "", line)):
                self._faults.append((number, f"{line[:60]!r} is neither <!-- table: NAME --> nor {_CLOSING}"))
            elif not name:
                self._prose[number] = line
        if name:
            self._faults.append((start - 1, f"the table {name} has no {_CLOSING}"))

    def _unmarked(self, tables: Mapping[str, str]) -> Iterator[tuple[int, str]]:
        """A table outside markers is known by its title, by its header, or by a row with an interval."""
        laid_out = [text.splitlines() for text in tables.values()]
        titles = tuple(line.partition(".** ")[0] + ".**" for lines in laid_out for line in lines if line[:2] == "**")
        grids = [rows for lines in laid_out if (rows := [line for line in lines if line.startswith("|")])]
        headers = {rows[0] for rows in grids}
        row_names = {name for rows in grids for row in rows[2:] for name in _row_names(row)}
        reported = False
        for number, line in self._prose.items():
            is_row = line.startswith("|")
            is_result = is_row and _row_names(line) & row_names and _INTERVAL.search(line)
            if line.startswith(titles) or line in headers or is_result:
                if not reported:
                    yield number, "a table of results stands outside <!-- table: NAME --> markers"
                reported = True
            elif line and not is_row:
                reported = False

    def marker_faults(self, tables: Mapping[str, str]) -> Iterator[str]:
        """Whatever keeps a table from being checked and rewritten."""
        unknown = [
            (each.start - 1, f"the report has no table {each.name}")
            for each in self.quotations
            if each.name not in tables
        ]
        for number, text in sorted([*self._faults, *self._unmarked(tables), *unknown]):
            yield f"{self.path}, line {number + 1}: {text}"

    def differences(self, tables: Mapping[str, str]) -> Iterator[str]:
        yield from self.marker_faults(tables)
        for each in self.quotations:
            if each.name in tables:
                found = "".join(f"{line}\n" for line in self.lines[each.start : each.stop])
                yield from line_differences(self.path, found, tables[each.name], each.start + 1)

    def quoting(self, tables: Mapping[str, str]) -> str:
        """The text, with these tables between its markers."""
        lines = list(self.lines)
        for each in reversed(self.quotations):
            lines[each.start : each.stop] = tables[each.name].splitlines()
        return "\n".join(lines)


def documents(project: Path) -> dict[str, Document]:
    """By their paths in the project."""
    paths = [project / "README.md", *sorted((project / "docs").rglob("*.md"))]
    return {path.relative_to(project).as_posix(): Document(path) for path in paths if path.is_file()}


def quoted_names(found: Mapping[str, Document]) -> dict[str, list[str]]:
    return {path: [each.name for each in document.quotations] for path, document in found.items()}


def document_differences(report: Report) -> Iterator[str]:
    if not (project := project_of(report.folder)):
        return
    found, tables = documents(project), quotable(report)
    for document in found.values():
        yield from document.differences(tables)
    if not (record := report.folder / QUOTED).is_file():
        yield f"{record}: missing or empty"
        return
    quoted = quoted_names(found)
    for path, names in checked(dict[str, list[str]], read_json(record), str(record)).items():
        for name in Counter(names) - Counter(quoted.get(path, [])):
            yield f"{project / path}: the table {name} is gone; if that is meant, run twinvoice publish {PUBLISHED}"
