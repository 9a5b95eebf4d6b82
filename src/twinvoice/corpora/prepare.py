"""From the `corpus` settings to a checked manifest."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from twinvoice.corpora.audio import inspect
from twinvoice.corpora.layouts import Layout, find_recordings
from twinvoice.corpora.librispeech import librispeech50
from twinvoice.corpora.manifest import Recording
from twinvoice.errors import TwinvoiceError
from twinvoice.parallel import each
from twinvoice.schema import Range, Rate, Seed, build

UNUSED_PATH = "data/recordings"  # the default of corpus.path, which the named corpora do not read


@dataclass(frozen=True)
class Voices:
    speakers: Annotated[int, Range(2, 100_000)] = 50
    seconds: Annotated[float, Range(1, 3600)] = 60.0
    seed: Seed = 0


@dataclass(frozen=True)
class StatedPcm:
    rate: Rate | None = None
    offset: Annotated[int, Range(0, 1 << 30)] | None = None
    byte_order: Literal["little", "big"] | None = None


@dataclass(frozen=True)
class CorpusSettings:
    name: str
    path: str | None
    layout: Layout
    pcm: dict
    builtin: dict

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w .-]{0,99}", self.name) or self.name.lower().rstrip(". ") == "published":
            raise TwinvoiceError(f"corpus.name must be a plain folder name other than 'published', not {self.name!r}")
        if self.name in ("builtin", "librispeech50") and self.path not in (None, UNUSED_PATH):
            raise TwinvoiceError(f"corpus.path is set, so corpus.name must be a name of your own, not {self.name}")
        build(Voices, self.builtin, "corpus.builtin")
        build(StatedPcm, self.pcm, "corpus.pcm")

    def at(self, path: Path) -> list[Recording]:
        """The recordings at `path`, read with this layout."""
        return find_recordings(path, self.layout, self.pcm)

    def locate(self, audio_folder: Path) -> list[Recording]:
        """List the corpus, downloading it or generating it into `audio_folder` if need be."""
        if self.name == "builtin":
            from twinvoice.corpora.synthetic import generate

            return generate(audio_folder, **self.builtin)
        if self.name == "librispeech50":
            return librispeech50()
        try:
            return self.at(Path(self.path or UNUSED_PATH))
        except TwinvoiceError as error:
            if self.path not in (None, "", UNUSED_PATH):
                raise
            raise TwinvoiceError(
                f"corpus.name={self.name} is not builtin or librispeech50, so it needs corpus.path ({error})"
            ) from error


def _measure(listed: Recording) -> Recording:
    found = inspect(listed)
    if listed.pcm_md5 not in ("", found.pcm_md5):
        raise TwinvoiceError(f"{listed.path}: the samples differ from those the corpus lists")
    return found


def verify(listed: list[Recording]) -> list[Recording]:
    """Decode every recording, and check that the labels are consistent."""
    sexes: dict[str, str] = {}
    for recording in listed:
        if recording.sex and sexes.setdefault(recording.speaker, recording.sex) != recording.sex:
            raise TwinvoiceError(f"{recording.path}: speaker {recording.speaker!r} is listed as both M and F")
    if len({recording.speaker for recording in listed}) < 2:
        raise TwinvoiceError(f"{listed[0].path}: the corpus has one speaker, {listed[0].speaker!r}; it needs two")
    recordings = each(_measure, listed, "reading")
    first: dict[str, Recording] = {}
    for recording in recordings:
        other = first.setdefault(recording.pcm_md5, recording)
        if other.speaker != recording.speaker:
            raise TwinvoiceError(f"{recording.path}: the same audio as {other.path}, under another speaker")
    return [replace(one, sex=sexes.get(one.speaker, ""), utterance=one.utterance or one.pcm_md5) for one in recordings]
