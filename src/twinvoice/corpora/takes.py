"""A take is one speaker's recordings in one role, joined end to end and cut into equal segments."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from twinvoice.corpora.audio import level, read_sound
from twinvoice.corpora.manifest import Recording
from twinvoice.errors import TwinvoiceError
from twinvoice.storage import digest

_INSIDE = 1e-4  # seconds; more than a cut is moved by rounding to a sample


@dataclass(frozen=True)
class Origin:
    """The files behind a segment, by `Recording.name`."""

    files: tuple[str, ...]
    start: float  # seconds into the first file
    end: float  # seconds into the last file


@dataclass(frozen=True)
class Take:
    recordings: tuple[Recording, ...]
    count: int
    seconds: float  # of each segment
    rate: int
    skip: float = 0.0  # seconds left out at the start

    @classmethod
    def whole(cls, recordings: list[Recording], seconds: float, rate: int, least: int = 1) -> "Take":
        """All of the audio, in at least `least` segments of about `seconds`."""
        total = sum(recording.seconds for recording in recordings)
        count = max(least, round(total / seconds))
        return cls(tuple(recordings), count, total / count, rate)

    def at_rate(self, rate: int) -> "Take":
        return replace(self, rate=rate)

    @cached_property
    def edges(self) -> np.ndarray:
        """Where each recording begins and the last ends, counted in segments."""
        return (np.cumsum([0, *(recording.seconds for recording in self.recordings)]) - self.skip) / self.seconds

    @cached_property
    def checksum(self) -> str:
        """Identifies the content, wherever the files are kept."""
        content = [(each.pcm_md5, each.rate, each.utterance) for each in self.recordings]
        pauses = [each.pauses for each in self.recordings if each.pauses]
        return digest([content, self.count, self.seconds, self.rate, self.skip, *pauses])

    @cached_property
    def _sound_edges(self) -> np.ndarray:
        return np.cumsum([0, *(recording.sound_seconds for recording in self.recordings)])

    def _cuts(self) -> np.ndarray:
        """Where each segment begins and the last ends, in samples of sound."""
        return np.rint(np.interp(np.arange(self.count + 1), self.edges, self._sound_edges) * self.rate).astype(int)

    def origins(self) -> list[Origin]:
        """Where each segment can be heard."""
        edges, origins = self._sound_edges, []
        for start, end in pairwise(self._cuts() / self.rate):
            # Stepping just inside settles which side of a silence, or of a recording's edge, a cut is on.
            start, end = start + _INSIDE, end - _INSIDE
            first, last = np.searchsorted(edges, [start, end]) - 1
            heard = self.recordings[first : last + 1]
            names = (recording.listed_as for recording in heard)
            origins.append(
                Origin(
                    tuple(name for name, _ in groupby(names)),
                    max(0.0, round(heard[0].file_time(float(start - edges[first])) - _INSIDE, 5)),
                    round(heard[-1].file_time(float(end - edges[last])) + _INSIDE, 5),
                )
            )
        return origins

    def segments(self) -> Iterator[np.ndarray]:
        """The levelled segments, holding no more than one of them and a block of audio at a time."""
        blocks = read_sound(self.recordings, self.rate)
        held = np.zeros(0, np.float32)
        for index, wanted in enumerate(np.diff(self._cuts(), prepend=0)):
            pieces, length = [held], len(held)
            while length < wanted and (block := next(blocks, None)) is not None:
                if not index:  # what is skipped may be long, so it is not kept
                    pieces, wanted, length = [], wanted - length, 0
                pieces.append(block)
                length += len(block)
            rounding = sum(1 + len(each.pauses) for each in self.recordings) + self.rate // 1000
            if length < wanted - rounding:
                raise TwinvoiceError(f"{self.recordings[-1].path}: the audio changed after it was listed")
            segment, held = np.split(np.concatenate(pieces), [wanted])
            if index:
                yield level(segment)
