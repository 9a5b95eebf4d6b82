"""Enrolled speakers, ready to identify or verify a recording, and the file that keeps them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from math import ceil
from os import PathLike
from pathlib import Path

import numpy as np

from twinvoice.corpora.audio import MIN_RATE, inspect, true_rate
from twinvoice.corpora.manifest import Pcm, Recording, speaker_name
from twinvoice.corpora.takes import Take
from twinvoice.errors import TwinvoiceError
from twinvoice.parallel import one_blas_thread
from twinvoice.schema import Rate, Seconds, build, unknown
from twinvoice.storage import Archive, Arrays, nest, unnest, write_archive
from twinvoice.systems import model
from twinvoice.systems.description import System
from twinvoice.systems.inputs import Sound
from twinvoice.systems.integrity import check_arrays
from twinvoice.systems.pauses import without_pauses
from twinvoice.systems.recipes import from_recipe, to_recipe

MIN_SECONDS = 1.0


@dataclass(frozen=True)
class Decision:
    speaker: str | None  # None for a stranger
    score: float
    threshold: float

    @property
    def accepted(self) -> bool:
        return self.speaker is not None


@dataclass(frozen=True)
class Band:
    """The system as trained at one sample rate."""

    system: System
    rate: int
    state: Arrays
    thresholds: list[tuple[float, float]]  # by the seconds in a segment, shortest first
    handicaps: tuple[float, ...] = ()  # if any, what is taken off each speaker's score

    def threshold(self, seconds: float) -> float:
        lengths, values = np.transpose(self.thresholds)
        return float(np.interp(np.log(seconds), np.log(lengths), values))

    @cached_property
    def _scorer(self) -> model.Scorer:
        return model.scorer(self.system, self.state)

    def _raw_scores(self, sound: Sound) -> np.ndarray:
        return self._scorer(lambda described: [described.item(described.frames(sound))])

    def scores(self, take: Take) -> np.ndarray:
        """The mean over the take's segments, for each speaker."""
        raw = []
        with one_blas_thread():
            for signal in take.segments():
                try:
                    raw.append(self._raw_scores(Sound(signal, take.rate)))
                except TwinvoiceError as error:
                    raise TwinvoiceError(f"{take.recordings[0].path}: {error}") from error
        return model.normalise(self.system, np.mean(raw, axis=0))[0] - np.array(self.handicaps or 0)

    def check(self, speakers: int) -> None:
        """Raise an error unless the arrays fit the recipe, which a trial on noise shows."""
        if not self.thresholds or min(seconds for seconds, _ in self.thresholds) <= 0:
            raise ValueError("it has no threshold")
        if len(self.handicaps) not in (0, speakers):
            raise ValueError("its handicaps are not one for each speaker")
        noise = Sound(np.random.default_rng(0).normal(0, 0.1, self.rate).astype(np.float32), self.rate)
        with one_blas_thread(), np.errstate(all="ignore"):
            for number, chain in enumerate(self.system.chains):
                check_arrays(chain, unnest(str(number), self.state), noise, speakers)
            scores = self._raw_scores(noise)
        if scores.shape != (1, speakers) or not np.isfinite(scores).all():
            raise ValueError(f"its arrays do not give a score for each of its {speakers} speakers")


@dataclass(frozen=True)
class _StoredBand:
    rate: Rate
    recipe: dict[str, object]
    thresholds: list[list[float]]
    handicaps: tuple[float, ...] = ()


@dataclass(frozen=True)
class _Header:
    system: str
    speakers: list[str]
    seconds: Seconds
    bands: list[_StoredBand]


class Recognizer:
    """What `enroll` returns. A recording is scored without its pauses, in the widest band that it fills."""

    def __init__(self, name: str, speakers: Sequence[str], bands: Sequence[Band], segment_seconds: float) -> None:
        self.name, self.speakers = name, list(speakers)
        self.bands, self.segment_seconds = bands, segment_seconds

    @one_blas_thread()
    def _hear(self, path: str | PathLike[str], pcm: Pcm | None) -> tuple[Band, Take, bool]:
        """The band for a recording, its segments, and whether it holds speech."""
        recording = inspect(Recording(str(path), pcm=pcm))
        if recording.sound_seconds < MIN_SECONDS:
            raise TwinvoiceError(
                f"{path}: too short, with {recording.sound_seconds:.2f} s of sound; {MIN_SECONDS:g} s is the least"
            )
        rate = true_rate([recording])
        band = next((band for band in self.bands if band.rate <= rate), self.bands[-1])
        shortened, speaks = without_pauses(recording)
        recording = shortened if speaks else recording
        least = ceil(recording.seconds / (1.25 * self.segment_seconds))
        return band, Take.whole([recording], self.segment_seconds, band.rate, least), speaks

    def _judge(self, path: str | PathLike[str], pcm: Pcm | None) -> tuple[np.ndarray, float]:
        """The scores, and the threshold for a recording of this length. Only speech may be given a name."""
        band, take, speaks = self._hear(path, pcm)
        if not speaks:
            raise TwinvoiceError(f"{path}: holds no speech")
        return band.scores(take), band.threshold(take.recordings[0].sound_seconds / take.count)

    def scores(self, path: str | PathLike[str], *, pcm: Pcm | None = None) -> dict[str, float]:
        """The recording's score against every speaker, whatever sound it holds."""
        band, take, _ = self._hear(path, pcm)
        return dict(zip(self.speakers, band.scores(take).tolist(), strict=True))

    def identify(self, path: str | PathLike[str], *, pcm: Pcm | None = None) -> Decision:
        """The best-scoring speaker, if the score reaches the threshold."""
        scores, threshold = self._judge(path, pcm)
        best = int(scores.argmax())
        return Decision(self.speakers[best] if scores[best] >= threshold else None, float(scores[best]), threshold)

    def verify(self, speaker: str, path: str | PathLike[str], *, pcm: Pcm | None = None) -> Decision:
        """Accept the claim if its score reaches the threshold and nobody else's is higher."""
        if (name := speaker_name(speaker)) not in self.speakers:
            raise unknown("speaker", speaker, self.speakers)
        scores, threshold = self._judge(path, pcm)
        score = float(scores[self.speakers.index(name)])
        return Decision(name if score >= max(threshold, scores.max()) else None, score, threshold)

    def save(self, path: str | PathLike[str]) -> None:
        arrays: Arrays = {}
        for number, band in enumerate(self.bands):
            arrays |= nest(f"band{number}", band.state)
            arrays |= {f"bank{number}/{n}": each.front_end.bank for n, each in enumerate(band.system.inputs)}
        bands = [
            _StoredBand(band.rate, dict(to_recipe(band.system)), list(map(list, band.thresholds)), band.handicaps)
            for band in self.bands
        ]
        header = _Header(self.name, self.speakers, self.segment_seconds, bands)
        write_archive(Path(path), "model", asdict(header), arrays.items())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Recognizer":
        with Archive(Path(path), "model") as archive, archive.guarded():
            header, arrays, bands = build(_Header, archive.header, ""), archive.arrays(), []
            for number, stored in enumerate(header.bands):
                system = from_recipe(stored.recipe).at_rate(stored.rate)
                for n, each in enumerate(system.inputs):
                    vars(each.front_end)["bank"] = arrays[f"bank{number}/{n}"]
                thresholds = [(seconds, value) for seconds, value in stored.thresholds]
                bands.append(Band(system, stored.rate, unnest(f"band{number}", arrays), thresholds, stored.handicaps))
                bands[-1].check(len(header.speakers))
            if not bands or (bands[-1].rate > MIN_RATE and not bands[-1].system.reach):
                raise ValueError(f"it has no model for {MIN_RATE} Hz")
            return cls(header.system, header.speakers, bands, header.seconds)
