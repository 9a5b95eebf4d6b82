"""Kaldi data folders."""

import logging
from math import inf
from pathlib import Path
from typing import NamedTuple

from twinvoice.corpora.audio import MIN_SECONDS
from twinvoice.corpora.manifest import Recording, first_few, speaker_name
from twinvoice.corpora.tables import existing, listed_name, parse_sex, read_text
from twinvoice.errors import TwinvoiceError


class _Segment(NamedTuple):
    source: str  # a key of wav.scp
    start: float = 0.0
    end: float | None = None
    channel: int | None = None

    @property
    def is_tiny(self) -> bool:
        return self.end is not None and round(self.end - self.start, 3) <= MIN_SECONDS


def _table(path: Path) -> dict[str, str]:
    table: dict[str, str] = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        fields = line.strip().split(maxsplit=1)
        if len(fields) == 1:
            raise TwinvoiceError(f"{path}, line {number}: {fields[0]!r} has no value")
        if fields and table.setdefault(fields[0], fields[1]) != fields[1]:
            raise TwinvoiceError(f"{path}, line {number}: {fields[0]!r} appears twice")
    return table


def _audio(folder: Path, key: str, entry: str) -> Path:
    if entry.endswith("|") or entry.startswith("|") or entry == "-":
        raise TwinvoiceError(f"{folder / 'wav.scp'}: {key} is a piped command, which is never run; list files")
    # Kaldi reads relative paths from the recipe's folder, which holds data/<name>/.
    if found := existing(entry, folder, folder.parent, folder.parent.parent, Path.cwd()):
        return found
    raise TwinvoiceError(f"{folder / 'wav.scp'}: {key}: no such file: {entry}")


def _segment(folder: Path, key: str, entry: str) -> _Segment:
    """From a recording, a start, an end or -1 for the file's own, and perhaps a channel."""
    fault = TwinvoiceError(
        f"{folder / 'segments'}: {key} needs a recording, a start, a later end and at most a channel"
    )
    try:
        source, start_text, end_text, *rest = entry.split()
        start, end, channels = float(start_text), float(end_text), [int(text) for text in rest]
    except ValueError as error:
        raise fault from error
    in_order = 0 <= start < 1e9 and (end == -1 or start <= end < 1e9)
    if not in_order or len(channels) > 1 or min(channels, default=inf) < 0:
        raise fault
    return _Segment(source, start, None if end == -1 else end, channels[0] if channels else None)


def read_kaldi(folder: Path) -> list[Recording]:
    entries = _table(folder / "wav.scp")
    audio = {key: _audio(folder, key, entry) for key, entry in entries.items()}
    speakers = _table(folder / "utt2spk")
    sexes = _table(folder / "spk2gender") if (folder / "spk2gender").exists() else {}
    segments = {key: _Segment(key) for key in audio}
    if (folder / "segments").exists():
        segments = {key: _segment(folder, key, entry) for key, entry in _table(folder / "segments").items()}
    if unmatched := sorted(segments.keys() ^ speakers.keys()):
        raise TwinvoiceError(f"{folder / 'utt2spk'}: {unmatched[0]} lacks either a speaker or audio")
    recordings, tiny = [], []
    for key, segment in segments.items():
        source, start, end, channel = segment
        if source not in audio:
            raise TwinvoiceError(f"{folder / 'segments'}: {key} names {source}, which is not in wav.scp")
        if segment.is_tiny:
            tiny.append(key)
            continue
        speaker, name = speaker_name(speakers[key]), listed_name(entries[source], folder)
        sex = parse_sex(sexes.get(speakers[key], ""), str(folder / "spk2gender"))
        recordings.append(Recording(str(audio[source]), speaker, sex, "", key, start, end, name=name, channel=channel))
    if tiny:
        notice = f"skipped {len(tiny)} segment(s) of {MIN_SECONDS:g} s or less: {first_few(tiny)}"
        logging.getLogger("twinvoice").info(notice)
    return recordings
