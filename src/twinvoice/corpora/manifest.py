"""The one description of a corpus that every layout is turned into."""

import unicodedata
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from twinvoice.storage import read_json, write_json

TRAIN, TEST, CROSS, DEV = ROLES = ("train", "test", "test-cross-chapter", "dev-cross-chapter")


@dataclass(frozen=True)
class Pcm:
    """The layout of a headerless file of 16-bit mono samples."""

    rate: int
    offset: int = 0
    byte_order: str = "little"


@dataclass(frozen=True)
class Recording:
    """One file, or the part of it from `start` to `end` seconds.

    Recordings of a speaker with the same `utterance` hold the same words, for instance from two
    microphones. The last four fields are measured by `audio.inspect`.
    """

    path: str
    speaker: str = ""
    sex: str = ""
    role: str = ""
    utterance: str = ""
    start: float = 0.0
    end: float | None = None
    pcm: Pcm | None = None
    rate: int = 0
    seconds: float = 0.0  # the length that counts towards segments: all but long digital silences
    sound_seconds: float = 0.0  # the length with every digital silence removed
    pcm_md5: str = ""


def speaker_name(text: str) -> str:
    """Names are text: `007` is not `7`. Accents and spaces compare equal however they are spelled."""
    return unicodedata.normalize("NFC", " ".join(text.split())).encode(errors="backslashreplace").decode()


def to_record(recording: Recording, folder: Path) -> dict[str, Any]:
    """JSON form. Audio kept under `folder` is named relative to it, so the folder can move."""
    path, folder = Path(recording.path), folder.resolve()
    return asdict(recording) | {"path": str(path.relative_to(folder) if path.is_relative_to(folder) else path)}


def from_record(record: dict[str, Any], folder: Path) -> Recording:
    pcm = record["pcm"] and Pcm(**record["pcm"])
    return replace(Recording(**record), path=str(folder / record["path"]), pcm=pcm)


def write_manifest(path: Path, recordings: list[Recording]) -> None:
    write_json(path, [to_record(recording, path.parent) for recording in recordings])


def read_manifest(path: Path) -> list[Recording]:
    folder = path.resolve().parent
    return [from_record(record, folder) for record in read_json(path)]
