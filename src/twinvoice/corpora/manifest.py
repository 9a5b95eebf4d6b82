"""The one description of a corpus that every layout is turned into."""

import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from math import inf
from pathlib import Path

from twinvoice.schema import checked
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
    microphones. The fields from `rate` on are filled in by `prepare.verify`.
    """

    path: str
    speaker: str = ""
    sex: str = ""
    role: str = ""
    utterance: str = ""
    start: float = 0.0
    end: float | None = None
    pcm: Pcm | None = None
    name: str = ""  # the file as the corpus lists it, never an absolute path
    channel: int | None = None  # counted from 0; None mixes them all
    rate: int = 0  # the lowest, if it changes within the file
    seconds: float = 0.0  # the length that counts towards segments: all but long digital silences
    sound_seconds: float = 0.0  # the length with every digital silence removed
    silences: tuple[tuple[float, ...], ...] = ()  # where each begins and ends, in seconds after `start`
    bandwidth: int = 0  # in hertz, as measured
    pauses: tuple[tuple[float, ...], ...] = ()  # stretches of its sound, in seconds, that the recogniser leaves out
    pcm_md5: str = ""
    copy_of: str = ""  # the name of an earlier recording with the same sound

    @property
    def where(self) -> str:
        """The recording, as a message names it."""
        if self.start == 0 and self.end is None:
            return self.path
        return f"{self.path} from {self.start:g} s"

    @property
    def listed_as(self) -> str:
        return self.name or Path(self.path).name

    def overlaps(self, other: "Recording") -> bool:
        """Whether the two share a stretch of one file."""
        return self.path == other.path and min(self.end or inf, other.end or inf) > max(self.start, other.start)

    def file_time(self, sound_time: float) -> float:
        """Seconds into the file, of the moment that comes after `sound_time` seconds of this recording's sound."""
        time = sound_time
        for start, stop in self.silences:
            if start <= time:
                time += stop - start
        return self.start + time


def speaker_name(text: str) -> str:
    """Names are text: `007` is not `7`. Accents and spaces compare equal however they are spelled."""
    return unicodedata.normalize("NFC", " ".join(text.split())).encode(errors="backslashreplace").decode()


def first_few(names: Sequence[str], most: int = 5) -> str:
    """The start of a list, for a message."""
    listed = ", ".join(names[:most])
    return listed if len(names) <= most else f"{listed} and {len(names) - most} more"


def longest_of_each(recordings: Sequence[Recording]) -> list[Recording]:
    """One recording of each of a speaker's utterances."""
    longest: dict[str, Recording] = {}
    for recording in recordings:
        if recording.seconds > longest.setdefault(recording.utterance, recording).seconds:
            longest[recording.utterance] = recording
    return list(longest.values())


def stored(recording: Recording, folder: Path) -> Recording:
    """Audio kept under `folder` is named relative to it, so the folder can move."""
    path = Path(recording.path)
    return replace(recording, path=str(path.relative_to(folder))) if path.is_relative_to(folder) else recording


def restored(recording: Recording, folder: Path) -> Recording:
    return replace(recording, path=str(folder / recording.path))


def write_manifest(path: Path, recordings: list[Recording]) -> None:
    folder = path.parent.resolve()
    write_json(path, [asdict(stored(recording, folder)) for recording in recordings])


def read_manifest(path: Path) -> list[Recording]:
    folder = path.resolve().parent
    return [restored(each, folder) for each in checked(list[Recording], read_json(path), path.name)]
