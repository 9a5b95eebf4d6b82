"""The one screen that `make repro` ends with. It is read from the reports' results.csv, and computes nothing."""

import csv
import io
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.evidence import CorpusFacts, read_evidence
from twinvoice.evaluation.results import in_words
from twinvoice.reporting.differences import read_text
from twinvoice.studies import paper1, paper2
from twinvoice.studies.glossary import Glossary
from twinvoice.studies.registry import studies

_TABLES = {"paper1_table1": "Paper 1, Table I", "paper2_table3": "Paper 2, Table 3"}
_SUBSETS = ("male", "female", "all")
_CELL, _SCREEN = 6, 80  # letters
_ON_SYNTHETIC = "Synthetic voices show that the pipeline works, and say nothing about the papers."
_ON_STORED = (
    "The stored run is on real speech, and twinvoice check has confirmed that its figures follow from its scores."
)
Rates = dict[tuple[str, str, str], float]  # by table, system and subset


@dataclass(frozen=True)
class _Columns:
    """The rates of one source, side by side for men, women and all."""

    source: str
    speech: str
    speakers: str
    rates: Rates

    @property
    def width(self) -> int:
        return max(_CELL * len(_SUBSETS), len(self.speech) + 2)

    def cells(self, table: str, system: str) -> str:
        rates = (self.rates.get((table, system, subset)) for subset in _SUBSETS)
        return "".join(("" if rate is None else f"{rate:.1f}").rjust(_CELL) for rate in rates)


def _rates(report: Path, column: str) -> Rates:
    if not (text := read_text(report / "results.csv")):
        raise TwinvoiceError(f"{report / 'results.csv'}: missing or empty; run make repro")
    rows = (row for row in csv.DictReader(io.StringIO(text)) if row["table"] in _TABLES and row[column])
    return {(row["table"], row["system"], row["subset"]): float(row[column]) for row in rows}


def _table(sources: Sequence[_Columns]) -> Iterator[str]:
    """A row for each system of the first source."""
    glossary = Glossary(term for study in studies() for term in study.terms)
    subsets = "".join(in_words(subset).rjust(_CELL) for subset in _SUBSETS)
    lines = [
        ("Percent identified", [each.source for each in sources]),
        ("", [each.speech for each in sources]),
        ("", [f"{each.speakers} speakers" for each in sources]),
    ]
    for table, title in _TABLES.items():
        systems = dict.fromkeys(system for name, system, _ in sources[0].rates if name == table)
        if systems:
            lines.append((title, [subsets] * len(sources)))
        for system in systems:
            lines.append((f"  {glossary.term('system', system).name}", [each.cells(table, system) for each in sources]))
    margin = max(len(name) for name, _ in lines)
    for name, cells in lines:
        columns = (cell.rjust(each.width) for cell, each in zip(cells, sources, strict=True))
        yield (name.ljust(margin) + "  ".join(columns)).rstrip()


def ending(report: Path, confirmed: Path | None) -> str:
    """`confirmed` is the published report, if `check` has found that it follows from its scores."""
    rates, corpus = _rates(report, "value"), read_evidence(report, "corpus", CorpusFacts)
    speech = "synthetic voices" if corpus.is_synthetic else corpus.label
    sources = [_Columns("This run:", speech, str(len(corpus.speakers)), rates)]
    notes = [_ON_SYNTHETIC] if corpus.is_synthetic else []
    pages = {"This run's report": str(report / "index.html")}
    if confirmed:
        stored = read_evidence(confirmed, "corpus", CorpusFacts)
        sources.append(_Columns("Stored run:", stored.label, str(len(stored.speakers)), _rates(confirmed, "value")))
        notes.append(_ON_STORED)
        pages["Conclusions, from real speech"] = str(confirmed / "index.html")
    theirs = f"{paper1.SPEAKERS} and {paper2.SPEAKERS}"
    sources.append(_Columns("The papers:", "their own speech", theirs, _rates(report, "published")))
    if corpus.is_synthetic:
        pages["To rerun on real speech"] = "make repro CORPUS=librispeech50"
    margin = max(map(len, pages)) + 2
    blocks = [
        "\n".join(_table(sources)) if rates else "",
        textwrap.fill(" ".join(notes), _SCREEN),
        "\n".join(f"{f'{label}:':{margin}}{target}" for label, target in pages.items()),
    ]
    return "\n\n".join(filter(None, blocks))
