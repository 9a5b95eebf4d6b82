"""Name every figure of a report that its scores do not give, or that another run does not repeat."""

import csv
import html
import math
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.job import BATCHES
from twinvoice.evaluation.scores import altered_files
from twinvoice.reporting.documents import documents, quotable, quoted_tables
from twinvoice.reporting.report import Report
from twinvoice.reporting.rows import Row
from twinvoice.reporting.tables import effect
from twinvoice.storage import read_json

KEYS = {
    "results.csv": ("table", "system", "subset", "condition", "metric", "variant"),
    "verdicts.csv": ("claim", "repeat"),
    "timings.csv": ("table", "system", "step"),
}
DECISIONS = 2  # test segments by which two runs may differ in a cell
_ROUNDING = 1.5e-4


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def _keyed(rows: list[Row], name: str) -> dict[str, Row]:
    return {" / ".join(str(row.get(key)) for key in KEYS[name] if row.get(key) != ""): row for row in rows}


def _stored(path: Path) -> list[Row]:
    if not path.is_file():
        raise TwinvoiceError(f"{path}: no such file")
    return list(csv.DictReader(_read(path).splitlines()))


def _same(stored: str | None, computed: object) -> bool:
    if not isinstance(computed, float):
        return stored == ("" if computed is None else str(computed))
    try:
        return math.isclose(float(stored or ""), computed, abs_tol=_ROUNDING)
    except ValueError:
        return False


def _cells(path: Path, computed: list[Row]) -> Iterator[str]:
    listed = _stored(path)
    stored, expected = _keyed(listed, path.name), _keyed(computed, path.name)
    if len(listed) > len(stored):
        yield f"{path}: {len(listed) - len(stored)} rows are repeated"
    yield from (f"{path}: {key}: no scores stand behind this row" for key in stored if key not in expected)
    for key, row in expected.items():
        if key not in stored:
            yield f"{path}: {key}: the row is missing"
            continue
        for column, value in row.items():
            if not _same(stored[key].get(column), value):
                yield f"{path}: {key}: {column} is {stored[key].get(column)}, but the scores give {value}"


def _lines(path: Path, found: str, expected: str, first_line: int = 1) -> Iterator[str]:
    if not found:
        yield f"{path}: missing or empty"
        return
    for number, (ours, right) in enumerate(
        zip_longest(found.splitlines(), expected.splitlines(), fillvalue=""), first_line
    ):
        if ours != right:
            cells = zip_longest(*(re.split(r" \| | & ", line) for line in (ours, right)), fillvalue="")
            differing = "; ".join(f"{a!r} should be {b!r}" for a, b in cells if a != b)
            yield f"{path}, line {number} ({right.strip('| ').split(' | ')[0][:40]}): {differing}"


def _page(report: Report) -> Iterator[str]:
    path = report.folder / "index.html"
    page = _read(path)
    for name, table in report.tables.items():
        if name != "verdicts" and table.html() not in page:
            yield f"{path}: the table {name} is not what the scores give"
    text = html.unescape(re.sub(r"<[^>]*>", "", page))
    for verdict in report.verdicts:
        finding = verdict.finding
        if (
            not verdict.repeat
            and f"{finding.verdict}{verdict.claim.text}{finding.comparison}: {effect(verdict)}" not in text
        ):
            yield f"{path}: the verdict {verdict.claim.name} is not what the scores give"


def differences(folder: Path) -> Iterator[str]:
    """Between a report, with the documents that quote it, and what its scores and evidence give."""
    if not (folder / "scores").is_dir():
        raise TwinvoiceError(f"{folder}: not a report, since it has no scores folder")
    for group in BATCHES:
        yield from (f"{path}: altered since it was written" for path in altered_files(folder / "scores" / group))
    report = Report(folder)
    for name, rows in report.rows.items():
        yield from _cells(folder / name, rows)
    for name, expected in report.derived_files().items():
        yield from _lines(folder / name, _read(folder / name), expected)
    yield from _page(report)
    known = quotable(report)
    for path in documents(folder):
        for name, line, found in quoted_tables(_read(path)):
            if name not in known:
                yield f"{path}, line {line}: the report has no table {name}"
            else:
                yield from _lines(path, found, known[name], line)


def compare_runs(reference: Path, run: Path) -> tuple[list[str], str]:
    """The cells and verdicts in which `run` departs from `reference`, and a line on how closely it agrees."""
    checksums = {read_json(folder / "evidence" / "corpus.json")["checksum"] for folder in (reference, run)}
    if len(checksums) > 1:
        raise TwinvoiceError(f"{run} was run on other audio, or other segments, than {reference}")
    old, new = (_keyed(_stored(folder / "results.csv"), "results.csv") for folder in (reference, run))
    problems = [
        f"{key}: missing from {run}" for key, row in old.items() if key not in new and row["table"].startswith("paper")
    ]
    shared = [key for key in new if key in old]
    for key in shared:
        # In minDCF, one false acceptance weighs about as much as two segments.
        allowed = 100 * DECISIONS / int(old[key]["segments"]) * (1 + 2 * (old[key]["metric"] == "min_dcf"))
        if not abs(float(new[key]["value"]) - float(old[key]["value"])) <= allowed + _ROUNDING:
            problems.append(f"{key}: {new[key]['value']} in {run}, but {old[key]['value']} in {reference}")
    equal = sum(new[key]["value"] == old[key]["value"] for key in shared)
    old, new = (_keyed(_stored(folder / "verdicts.csv"), "verdicts.csv") for folder in (reference, run))
    verdicts = [key for key in new if key in old and new[key]["timed"] == "False"]
    for key in verdicts:
        if new[key]["verdict"] != old[key]["verdict"]:
            problems.append(f"{key}: {new[key]['verdict']} in {run}, but {old[key]['verdict']} in {reference}")
    summary = (
        f"{len(shared)} figures ({equal} exactly, the rest within {DECISIONS} decisions) and {len(verdicts)} verdicts"
    )
    return problems, summary
