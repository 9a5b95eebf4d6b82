"""Corpora described by text files: CSV or TSV manifests, and Kaldi data folders."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

from twinvoice.corpora.manifest import ROLES, Recording, speaker_name
from twinvoice.errors import TwinvoiceError

MAX_TEXT_BYTES = 256 << 20
_COLUMNS = ("path", "speaker", "sex", "role")
_SEXES = {"": "", "m": "M", "male": "M", "man": "M", "f": "F", "female": "F", "woman": "F"}


def read_text(path: Path) -> str:
    if not path.is_file():
        raise TwinvoiceError(f"{path}: no such file")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise TwinvoiceError(f"{path}: larger than the limit of {MAX_TEXT_BYTES >> 20} MB for a list of files")
    text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise TwinvoiceError(f"{path}: not a text file; save it as CSV in UTF-8")
    return str(text)


def _existing(name: str, *folders: Path) -> Path | None:
    """The file of this name in the first folder that has it, however its accents are spelled."""
    spellings = name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)
    return next((folder / each for folder in folders for each in spellings if (folder / each).is_file()), None)


def parse_sex(text: str, where: str) -> str:
    if text.lower() not in _SEXES:
        raise TwinvoiceError(f"{where}: sex must be M, F or empty, not {text!r}")
    return _SEXES[text.lower()]


def _rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """The rows under the first line that names `path` and `speaker`, whatever separates the two."""
    lines = io.StringIO(read_text(path), newline=None).readlines()
    for skipped, line in enumerate(lines[:50]):
        for delimiter in ",;\t|":
            header = [cell.strip().lower() for cell in _cells([line], delimiter, path, skipped)[0][1]]
            if not {"path", "speaker"} <= set(header):
                continue
            if twice := [name for name in _COLUMNS if header.count(name) > 1]:
                raise TwinvoiceError(f"{path}: the column {twice[0]!r} appears twice")
            for number, cells in _cells(lines[skipped + 1 :], delimiter, path, skipped + 1):
                cells = [cell.strip() for cell in cells]
                where = f"{path}, line {number}"
                if any(cells[len(header) :]):
                    raise TwinvoiceError(f"{where}: more cells than columns; quote cells that hold {delimiter!r}")
                if any(cells) and [cell.lower() for cell in cells] != header:
                    yield where, dict.fromkeys(_COLUMNS, "") | dict(zip(header, cells, strict=False))
            return
    raise TwinvoiceError(f"{path}: no header with the columns 'path' and 'speaker'")


def _cells(lines: list[str], delimiter: str, path: Path, skipped: int) -> list[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        return [(skipped + reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        raise TwinvoiceError(f"{path}, line {skipped + reader.line_num}: {error}") from error


def read_csv_manifest(path: Path) -> list[Recording]:
    recordings = []
    for where, row in _rows(path):
        for column in ("path", "speaker"):
            if not row[column]:
                raise TwinvoiceError(f"{where}: no {column}")
        role = row["role"].lower()
        if role and role not in ROLES:
            raise TwinvoiceError(f"{where}: role must be one of {', '.join(ROLES)}, not {row['role']!r}")
        if not (audio := _existing(row["path"].replace("\\", "/"), path.parent)):
            raise TwinvoiceError(f"{where}: no such file: {path.parent / row['path']}")
        sex = parse_sex(row["sex"], where)
        recordings.append(Recording(str(audio), speaker_name(row["speaker"]), sex, role, row.get("utterance", "")))
    return recordings


def _kaldi_table(path: Path) -> dict[str, str]:
    table: dict[str, str] = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        fields = line.strip().split(maxsplit=1)
        if len(fields) == 1:
            raise TwinvoiceError(f"{path}, line {number}: {fields[0]!r} has no value")
        if fields and table.setdefault(fields[0], fields[1]) != fields[1]:
            raise TwinvoiceError(f"{path}, line {number}: {fields[0]!r} appears twice")
    return table


def _kaldi_audio(folder: Path, key: str, entry: str) -> Path:
    if entry.endswith("|") or entry.startswith("|") or entry == "-":
        raise TwinvoiceError(f"{folder / 'wav.scp'}: {key} is a piped command, which is never run; list files")
    # Kaldi reads relative paths from the recipe's folder, which holds data/<name>/.
    if found := _existing(entry, folder, folder.parent, folder.parent.parent, Path.cwd()):
        return found
    raise TwinvoiceError(f"{folder / 'wav.scp'}: {key}: no such file: {entry}")


def _kaldi_span(folder: Path, key: str, entry: str) -> tuple[str, float, float | None]:
    number = r"\d+\.?\d*(?:[eE][-+]?\d)?"
    match = re.fullmatch(rf"(\S+)\s+({number})\s+(-1(?:\.0*)?|{number})", entry)
    if not match or 0 <= float(match[3]) <= float(match[2]):
        raise TwinvoiceError(f"{folder / 'segments'}: {key} needs a recording, a start and a later end")
    return match[1], float(match[2]), None if float(match[3]) < 0 else float(match[3])


def read_kaldi(folder: Path) -> list[Recording]:
    audio = {key: _kaldi_audio(folder, key, entry) for key, entry in _kaldi_table(folder / "wav.scp").items()}
    speakers = _kaldi_table(folder / "utt2spk")
    sexes = _kaldi_table(folder / "spk2gender") if (folder / "spk2gender").exists() else {}
    spans: dict[str, tuple[str, float, float | None]] = {key: (key, 0.0, None) for key in audio}
    if (folder / "segments").exists():
        spans = {key: _kaldi_span(folder, key, entry) for key, entry in _kaldi_table(folder / "segments").items()}
    if unmatched := sorted(spans.keys() ^ speakers.keys()):
        raise TwinvoiceError(f"{folder / 'utt2spk'}: {unmatched[0]} lacks either a speaker or audio")
    recordings = []
    for key, (source, start, end) in spans.items():
        if source not in audio:
            raise TwinvoiceError(f"{folder / 'segments'}: {key} names {source}, which is not in wav.scp")
        sex = parse_sex(sexes.get(speakers[key], ""), str(folder / "spk2gender"))
        recordings.append(Recording(str(audio[source]), speaker_name(speakers[key]), sex, "", key, start, end))
    return recordings
