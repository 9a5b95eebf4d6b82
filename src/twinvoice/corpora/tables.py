"""Lists of files as people save them, and manifests in CSV or TSV."""

import csv
import io
import json
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from twinvoice.corpora.manifest import ROLES, Recording, speaker_name
from twinvoice.errors import TwinvoiceError

MAX_TEXT_BYTES = 256 << 20
AUDIO_ENDING = re.compile(
    r"\.(wave?|flac|og[gav]|opus|mp[234]|sph|nist|aif[fc]?|au|snd|caf|w64|rf64|raw|pcm|m4[abv]|aac|ac3|wm[av]|shn"
    r"|amr|web[am]|3gpp?|3g2|wv[12]?|ape|mov|mk[av]|avi|flv|mpe?g)\b",
    re.IGNORECASE,
)
_COLUMNS = ("path", "speaker", "sex", "role")
_SEXES = {"": "", "m": "M", "male": "M", "man": "M", "f": "F", "female": "F", "woman": "F"}


def read_text(path: Path) -> str:
    if not path.is_file():
        raise TwinvoiceError(f"{path}: no such file")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise TwinvoiceError(f"{path}: larger than the limit of {MAX_TEXT_BYTES >> 20} MB for a list of files")
    data = path.read_bytes()
    for encoding in json.detect_encoding(data), "cp1252":  # the first is UTF-8, UTF-16 or UTF-32
        with suppress(UnicodeDecodeError):
            return data.decode(encoding)
    raise TwinvoiceError(f"{path}: not a text file; save it as CSV in UTF-8")


def existing(name: str, *folders: Path) -> Path | None:
    """The file of this name in the first folder that has it, however its accents are spelled."""
    spellings = name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)
    candidates = (folder / os.path.expanduser(each) for folder in folders for each in spellings)  # noqa: PTH111
    return next(filter(os.path.isfile, candidates), None)  # unlike Path's, these two accept any text


def listed_name(entry: str, folder: Path) -> str:
    """A file as a list in `folder` names it, made relative if it is not."""
    expanded = os.path.expanduser(entry)  # noqa: PTH111
    if not Path(expanded).is_absolute():
        return entry
    same_drive = Path(expanded).drive == folder.drive
    return Path(os.path.relpath(expanded, folder)).as_posix() if same_drive else Path(entry).name


def parse_sex(text: str, where: str) -> str:
    if text.lower() not in _SEXES:
        raise TwinvoiceError(f"{where}: sex must be M, F or empty, not {text!r}")
    return _SEXES[text.lower()]


def _rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """The rows under the first line that names `path` and `speaker`, whatever separates the two."""
    lines = io.StringIO(read_text(path) + "\n", newline=None).readlines()
    for skipped, line in enumerate(lines[:50]):
        for delimiter in ",;\t|":
            header = [cell.strip().lower() for cell in _split(line, delimiter)]
            if not {"path", "speaker"} <= set(header):
                continue
            if twice := [name for name in _COLUMNS if header.count(name) > 1]:
                raise TwinvoiceError(f"{path}: the column {twice[0]!r} appears twice")
            for number, cells in _records(lines, skipped + 1, delimiter, path):
                cells = [cell.strip() for cell in cells]
                where = f"{path}, line {number}"
                if any(cells[len(header) :]):
                    raise TwinvoiceError(f"{where}: more cells than columns; quote cells that hold {delimiter!r}")
                if any(cells) and [cell.lower() for cell in cells] != header:
                    yield where, dict.fromkeys(_COLUMNS, "") | dict(zip(header, cells, strict=False))
            return
    raise TwinvoiceError(f"{path}: no header with the columns 'path' and 'speaker'")


def _split(line: str, delimiter: str) -> list[str]:
    """The cells of one line. If a quote is left open, the last one keeps the line's end."""
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # a cell of more than 128 kB
        return line.rstrip("\n").split(delimiter)


def _several_lines(lines: list[str], first: int, delimiter: str) -> tuple[list[str], int] | None:
    """The cells and the number of lines of a row with a line break in quotes. None if the quote is a stray one."""
    rest = (lines[index] for index in range(first, len(lines)))
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return None
    spanned = lines[first : first + reader.line_num]
    naming_audio = sum(bool(AUDIO_ENDING.search(line)) for line in spanned)
    whole_rows = all(line.count(delimiter) >= len(cells) - 1 for line in spanned)
    swallows_rows = naming_audio > 1 or (naming_audio == 0 and whole_rows)
    return None if swallows_rows else (cells, reader.line_num)


def _records(lines: list[str], index: int, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row from `index` on. In TSV, a stray quote is plain text."""
    while index < len(lines):
        cells, count = _split(lines[index], delimiter), 1
        stray = delimiter == "\t" and any("\t" in cell for cell in cells)
        if cells and cells[-1].endswith("\n"):
            row = _several_lines(lines, index, delimiter)
            if row is None and delimiter != "\t":
                raise TwinvoiceError(f"{path}, line {index + 1}: a quote is opened and not closed")
            stray = row is None
            cells, count = row or (cells, 1)
        yield index + 1, lines[index].split(delimiter) if stray else cells
        index += count


def read_csv_manifest(path: Path) -> list[Recording]:
    recordings = []
    for where, row in _rows(path):
        for column in ("path", "speaker"):
            if not row[column]:
                raise TwinvoiceError(f"{where}: no {column}")
        role = row["role"].lower()
        if role and role not in ROLES:
            raise TwinvoiceError(f"{where}: role must be one of {', '.join(ROLES)}, not {row['role']!r}")
        entry = row["path"].replace("\\", "/")
        if not (audio := existing(entry, path.parent)):
            raise TwinvoiceError(f"{where}: no such file: {path.parent / row['path']}")
        sex = parse_sex(row["sex"], where)
        speaker, name = speaker_name(row["speaker"]), listed_name(entry, path.parent)
        recordings.append(Recording(str(audio), speaker, sex, role, row.get("utterance", ""), name=name))
    return recordings
