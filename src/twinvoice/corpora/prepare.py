"""From the `corpus` settings to a checked manifest."""

import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated

from twinvoice.corpora import librispeech, speechocean
from twinvoice.corpora.audio import measure
from twinvoice.corpora.copies import join_copies
from twinvoice.corpora.fingerprints import Fingerprint, Listener
from twinvoice.corpora.layouts import Layout, StatedPcm, find_recordings, refuse_depth
from twinvoice.corpora.manifest import Recording
from twinvoice.corpora.segmentation import Segmentation, StatedSegments
from twinvoice.corpora.selection import choose
from twinvoice.corpora.spans import FileReader, by_file
from twinvoice.corpora.summary import describe as describe
from twinvoice.errors import TwinvoiceError
from twinvoice.parallel import each
from twinvoice.schema import Range, Seed

BUILTIN = "builtin"
NAMED = {corpus.name: corpus for corpus in (librispeech.CORPUS, speechocean.CORPUS)}
UNUSED_PATH = "data/recordings"  # the default of corpus.path, which the named corpora do not read


@dataclass(frozen=True)
class Voices:
    speakers: Annotated[int, Range(2, 100_000)] = 50
    seconds: Annotated[float, Range(1, 3600)] = 60.0
    seed: Seed = 0


@dataclass(frozen=True)
class CorpusSettings:
    name: str = BUILTIN
    path: str | None = UNUSED_PATH
    layout: Layout = "auto"
    pcm: StatedPcm = field(default_factory=StatedPcm)
    builtin: Voices = field(default_factory=Voices)
    speakers: Annotated[int, Range(2, 100_000)] | tuple[str | int, ...] | None = None
    drop_short: bool = False
    speaker_depth: Annotated[int, Range(1, 20)] | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w .-]{0,99}", self.name) or self.name.lower().rstrip(". ") == "published":
            raise TwinvoiceError(f"corpus.name must be a plain folder name other than 'published', not {self.name!r}")
        if self.name in (BUILTIN, *NAMED) and self.path not in (None, UNUSED_PATH):
            raise TwinvoiceError(f"corpus.path is set, so corpus.name must be a name of your own, not {self.name}")

    @property
    def label(self) -> str:
        return f"{BUILTIN} (synthetic voices)" if self.name == BUILTIN else self.name

    @property
    def credit(self) -> str:
        return NAMED[self.name].credit if self.name in NAMED else ""

    @property
    def caveat(self) -> str:
        return NAMED[self.name].caveat if self.name in NAMED else ""

    def segmentation(self, stated: StatedSegments) -> Segmentation:
        return stated.over(NAMED[self.name].segmentation if self.name in NAMED else Segmentation())

    def _chosen(self, listed: list[Recording]) -> list[Recording]:
        names = choose(_sexes(listed), self.speakers)
        return [recording for recording in listed if recording.speaker in names]

    def at(self, path: Path) -> list[Recording]:
        """The chosen speakers' recordings at `path`, read with this layout."""
        return self._chosen(find_recordings(path, self.layout, self.pcm, self.speaker_depth))

    def locate(self, audio_folder: Path) -> list[Recording]:
        """List the corpus, downloading it or generating it into `audio_folder` if need be."""
        if self.name in (BUILTIN, *NAMED):
            refuse_depth(self.speaker_depth, self.name)
        if self.name == BUILTIN:
            from twinvoice.corpora import synthetic

            names = choose(synthetic.sexes(self.builtin.speakers), self.speakers)
            return synthetic.generate(audio_folder, **asdict(self.builtin), only=names)
        if self.name in NAMED:
            return self._chosen(NAMED[self.name].recordings())
        try:
            return self.at(Path(self.path or UNUSED_PATH))
        except TwinvoiceError as error:
            if self.path not in (None, "", UNUSED_PATH):
                raise
            raise TwinvoiceError(
                f"corpus.name={self.name} is not {BUILTIN} or {' or '.join(NAMED)}, so it needs corpus.path ({error})"
            ) from error


def _sexes(listed: list[Recording]) -> dict[str, str]:
    """Each speaker's sex, or nothing if no recording states it."""
    sexes = dict.fromkeys((recording.speaker for recording in listed), "")
    for recording in listed:
        if recording.sex:
            if sexes[recording.speaker] not in ("", recording.sex):
                raise TwinvoiceError(f"{recording.path}: speaker {recording.speaker!r} is listed as both M and F")
            sexes[recording.speaker] = recording.sex
    return sexes


def verify(listed: list[Recording]) -> list[Recording]:
    """Decode every recording, check that the labels are consistent, and give copies one `utterance`."""
    sexes = _sexes(listed)
    if len(sexes) < 2:
        raise TwinvoiceError(
            f"{listed[0].path}: the corpus has one speaker, {listed[0].speaker!r}; it needs two. "
            "If their folders lie deeper, set corpus.speaker_depth"
        )
    # A corpus that lists its checksums is a fixed one, which the tests have already searched for copies.
    search = not all(recording.pcm_md5 for recording in listed)
    found: dict[int, Recording] = {}
    prints: dict[int, Fingerprint] = {}

    def read_file(positions: list[int]) -> None:
        reader = FileReader([listed[position] for position in positions])
        for index, position in sorted(enumerate(positions), key=lambda pair: listed[pair[1]].start):
            recording, listener = listed[position], Listener()
            blocks = reader.blocks(index)
            found[position] = measure(recording, map(listener.hear, blocks) if search else blocks)
            if recording.pcm_md5 not in ("", found[position].pcm_md5):
                raise TwinvoiceError(f"{recording.path}: the samples differ from those the corpus lists")
            if search:
                prints[position] = listener.fingerprint()

    each(read_file, by_file(listed), "reading")
    recordings = [
        replace(one, sex=sexes[one.speaker], utterance=one.utterance or one.pcm_md5) for _, one in sorted(found.items())
    ]
    return join_copies(recordings, [prints[position] for position in sorted(prints)])
