"""Name the lines, or the cells, in which a file departs from what it should hold."""

import csv
import difflib
import io
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TypeVar

from twinvoice.reporting.rows import Row, rows_to_csv

# The columns that name a row. In any other file they are the first two.
_KEYS = {
    "results.csv": ("table", "system", "subset", "condition", "metric", "variant"),
    "timings.csv": ("table", "system", "step", "speakers"),
    "readings.csv": ("claim", "reading", "corpus"),
}
_CELL_EDGE = re.compile(r" \| | & |</t[dh]><t[dh][^>]*>")
_LONGEST = 60  # characters of a cell that are shown
AnyRow = TypeVar("AnyRow", bound=Mapping[str, object])


def read_text(path: Path) -> str:
    """Empty if there is no such file."""
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def keyed(rows: Sequence[AnyRow], file_name: str) -> dict[str, AnyRow]:
    """Rows by a name that a reader can find them under. A name that comes again is numbered."""
    named, seen = {}, Counter[str]()
    for row in rows:
        columns = _KEYS.get(file_name, list(row)[:2])
        key = " / ".join(str(row[column]) for column in columns if row.get(column) not in ("", None))
        seen[key] += 1
        named[key if seen[key] == 1 else f"{key} ({seen[key]})"] = row
    return named


def _same(stored: str | None, expected: str) -> bool:
    """Another processor may round the last of four or more decimals the other way."""
    if stored == expected or not (number := re.fullmatch(r"-?\d+\.(\d+)", expected)):
        return stored == expected
    try:
        return math.isclose(float(stored or ""), float(expected), abs_tol=1.5 * 10 ** -max(4, len(number[1])))
    except ValueError:
        return False


def cell_differences(path: Path, computed: list[Row]) -> Iterator[str]:
    if not (text := read_text(path)):
        yield f"{path}: missing or empty"
        return
    readers = [csv.DictReader(io.StringIO(each), restkey="") for each in (text, rows_to_csv(computed))]
    try:
        stored, expected = (keyed(list(reader), path.name) for reader in readers)
    except csv.Error as error:
        yield f"{path}: not valid CSV ({error})"
        return
    if readers[0].fieldnames != readers[1].fieldnames:
        yield f"{path}: its columns should be {', '.join(readers[1].fieldnames or ())}"
        return
    yield from (f"{path}: {key}: no scores stand behind this row" for key in stored if key not in expected)
    for key, row in expected.items():
        if key not in stored:
            yield f"{path}: {key}: the row is missing"
            continue
        if "" in stored[key]:
            yield f"{path}: {key}: the row has too many cells"
        for column, value in row.items():
            if not _same(stored[key][column], value):
                yield f"{path}: {key}: {column} is {stored[key][column]}, but the scores give {value}"


def _contrast(found: str, expected: str) -> str:
    """Long texts are shown from just before they part."""
    alike = next((place for place, (a, b) in enumerate(zip_longest(found, expected)) if a != b), 0)
    start = 0 if max(len(found), len(expected)) <= _LONGEST else max(0, alike - 20)
    return f"{found[start : start + _LONGEST]!r} should be {expected[start : start + _LONGEST]!r}"


def _changed_line(found: str, expected: str) -> str:
    """The differing cells, after the name of their row if it has one."""
    cells, right = _CELL_EDGE.split(found), _CELL_EDGE.split(expected)
    label = f" ({re.sub(r'<[^>]*>', '', right[0]).strip('| ')[:40]})" if len(right) > 1 else ""
    contrasts = [_contrast(a, b) for a, b in zip_longest(cells, right, fillvalue="") if a != b]
    return f"{label}: {'; '.join(contrasts) or 'a line or a cell was added or removed'}"


def line_differences(path: Path, found: str, expected: str, first_line: int = 1) -> Iterator[str]:
    if not found:
        yield f"{path}: missing or empty" if first_line == 1 else f"{path}, line {first_line}: the table is empty"
        return
    lines, right = (text.replace("\r\n", "\n").replace("\r", "\n").split("\n") for text in (found, expected))
    for kind, start, stop, right_start, right_stop in difflib.SequenceMatcher(None, lines, right).get_opcodes():
        if kind == "equal":
            continue
        ours, theirs = lines[start:stop], right[right_start:right_stop]
        pairs = list(zip_longest(ours, theirs, fillvalue=""))
        if len(ours) == len(theirs):
            for number, pair in enumerate(pairs, first_line + start):
                yield f"{path}, line {number}{_changed_line(*pair)}"
        else:  # the lines do not pair off, so the first stands for them all
            counts = f"{len(ours)} line(s) where {len(theirs)} belong"
            yield f"{path}, line {first_line + start}{_changed_line(*pairs[0])} ({counts})"
