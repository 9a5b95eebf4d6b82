"""Frames and embeddings on demand, one speaker at a time.

Everything is found by a key made of the audio's content and the settings. A request is answered from
memory, else from an archive that an earlier stage wrote, else from the disk cache if there is one, else by
computing it.
"""

import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from twinvoice.cache import DiskCache, MemoryCache
from twinvoice.corpora.conditions import CONDITIONS, TALKERS
from twinvoice.corpora.folds import Clip, Fold, make_folds, whole_segments
from twinvoice.corpora.manifest import TRAIN
from twinvoice.corpora.segmentation import Corpus
from twinvoice.corpora.takes import Take
from twinvoice.errors import TwinvoiceError
from twinvoice.parallel import stream
from twinvoice.schema import checked
from twinvoice.storage import Archive, Arrays, digest, nest, write_archive
from twinvoice.systems.decoded import DecodedTakes
from twinvoice.systems.frame_back_ends import Independent
from twinvoice.systems.inputs import Items, Sound, SystemInput
from twinvoice.systems.model import TrainingSpeech
from twinvoice.systems.recipes import input_recipe

MEMORY_BYTES = 800 << 20
_MOST_HELD_SECONDS = 600  # longer takes are decoded again for each front end


def _pack(items: Items) -> Arrays:
    """The rows of all clips, and where each clip's begin."""
    return {"values": np.concatenate(items), "starts": np.cumsum([0, *map(len, items)])}


def _cut(frames: Arrays, clips: Sequence[Clip]) -> Items:
    starts = frames["starts"]
    edges = np.rint(np.interp(np.ravel(clips), np.arange(len(starts)), starts)).astype(int).reshape(-1, 2)
    return [frames["values"][start : max(stop, start + 1)] for start, stop in edges]


@dataclass(frozen=True)
class _Speech:
    """One speaker's take in one condition. While this object lives, the take is decoded only once."""

    speaker: int
    condition: str
    take: Take
    talkers: tuple[Take, ...]  # of other speakers, for babble
    decoded: list[Sound] = field(default_factory=list)

    def sounds(self) -> Iterable[Sound]:
        signals = CONDITIONS[self.condition].segments(self.take, self.talkers)
        fresh = (Sound(signal, self.take.rate) for signal in signals)
        if self.take.count * self.take.seconds > _MOST_HELD_SECONDS:
            return fresh
        if not self.decoded:
            self.decoded.extend(fresh)
        return self.decoded


@dataclass(frozen=True)
class _StoredSpeech(TrainingSpeech):
    """A model of one speaker's clips serves in every group that the speaker is enrolled in."""

    memory: MemoryCache
    speaker: int
    clips: tuple[Clip, ...]

    def own_model(self, described: SystemInput, back_end: Independent) -> Arrays:
        learn = partial(super().own_model, described, back_end)
        return self.memory.get((described, back_end, self.speaker, self.clips), learn)


class FeatureStore:
    """Unless it `calibrates`, it has no fine folds, whose clips are nearly half of all that is embedded."""

    def __init__(
        self,
        corpus: Corpus,
        folds: int,
        archives: Sequence[Archive] = (),
        disk: DiskCache | None = None,
        *,
        calibrates: bool = True,
    ) -> None:
        self.corpus, self.fold_count, self._calibrates = corpus, folds, calibrates
        self._memory, self._disk = MemoryCache(MEMORY_BYTES), disk
        self._archives = {key: each for each in archives for key in checked(list[str], each.header["keys"], "keys")}
        takes, window = [speaker.takes[TRAIN] for speaker in corpus.speakers], corpus.test_seconds
        # For each speaker. The finer folds give models nearly as good as the final one, to calibrate with.
        self.folds = [make_folds(take, folds, window) for take in takes]
        self.fine_folds = [make_folds(take, 2 * folds, window) if calibrates else [] for take in takes]
        self._slots = [self._number_clips(speaker) for speaker in range(len(takes))]

    def _number_clips(self, speaker: int) -> dict[tuple[Clip, bool], int]:
        """Every clip of a training take that is ever embedded, and whether it is trained on."""
        whole = Fold(whole_segments(self.take(speaker, TRAIN).count), ())
        folds = [whole, *self.folds[speaker], *self.fine_folds[speaker]]
        trained = [(clip, True) for fold in folds for clip in fold.training]
        held_out = [(clip, False) for fold in folds for clip in fold.held_out]
        return {entry: slot for slot, entry in enumerate(dict.fromkeys(trained + held_out))}

    def take(self, speaker: int, condition: str) -> Take:
        return self.corpus.speakers[speaker].takes[CONDITIONS[condition].role]

    def _speech(self, speaker: int, condition: str) -> _Speech:
        count = len(self.corpus.speakers)
        following = range(1, min(count, TALKERS + 1)) if CONDITIONS[condition].babble_db is not None else ()
        talkers = tuple(self.take((speaker + step) % count, condition) for step in following)
        return _Speech(speaker, condition, self.take(speaker, condition), talkers)

    def present(self, condition: str, speakers: Sequence[int] | None = None) -> list[int]:
        """Those of the speakers, by default all, who have audio for a condition."""
        speakers = range(len(self.corpus.speakers)) if speakers is None else speakers
        return [s for s in speakers if CONDITIONS[condition].role in self.corpus.speakers[s].takes]

    def _key(self, described: SystemInput, speech: _Speech) -> str:
        """Which clips are embedded depends on the folds."""
        folds = [self.fold_count, self.corpus.test_seconds, self._calibrates] if described.embedding else None
        audio = [take.checksum for take in (speech.take, *speech.talkers)]
        return digest([input_recipe(described), folds, audio, speech.condition])[:32]

    def _compute(self, described: SystemInput, speech: _Speech) -> Arrays:
        # The frames of changed audio would only push out of memory what is needed again.
        fetch = self._load if CONDITIONS[speech.condition].is_changed else self._stored
        frames = fetch(described.without_embedding(), speech) if described.embedding else {}
        try:
            if not described.embedding:
                return _pack([described.frames(sound) for sound in speech.sounds()])
            if speech.condition != TRAIN:
                return _pack([described.item(clip) for clip in _cut(frames, whole_segments(speech.take.count))])
            items, line = [], frames
            if described.embedding.trains_on_a_line:
                line = _pack([described.frames(sound.on_a_line()) for sound in speech.sounds()])
            for span, trained in self._slots[speech.speaker]:
                (clip,), salt = _cut(frames, [span]), zlib.crc32(f"{speech.take.checksum}{span}".encode())
                items.append(
                    described.training_item(clip, salt, *_cut(line, [span])) if trained else described.item(clip)
                )
            return _pack(items)
        except TwinvoiceError as error:
            raise TwinvoiceError(f"{error} (speaker {self.corpus.speakers[speech.speaker].name!r})") from error

    def _load(self, described: SystemInput, speech: _Speech) -> Arrays:
        key = self._key(described, speech)
        if archive := self._archives.get(key):
            return {name: archive[f"{key}/{name}"] for name in ("values", "starts")}
        if self._disk is None:
            return self._compute(described, speech)
        path = self._disk.entry(key)
        with suppress(TwinvoiceError), Archive(path, "features") as archive:  # absent, or damaged
            return archive.arrays()
        arrays = self._compute(described, speech)
        write_archive(path, "features", {}, arrays.items())
        self._disk.added(path)
        return arrays

    def _stored(self, described: SystemInput, speech: _Speech) -> Arrays:
        return self._memory.get((described, speech.speaker, speech.condition), lambda: self._load(described, speech))

    def clips(self, described: SystemInput, speaker: int, clips: Sequence[Clip], *, trained: bool) -> Items:
        """Clips of the speaker's training take that some fold lists, to be trained on or held out."""
        if not described.embedding:
            return self.other_clips(described, speaker, clips)
        stored = self._stored(described, self._speech(speaker, TRAIN))
        slots = (self._slots[speaker][clip, trained] for clip in clips)
        return [stored["values"][stored["starts"][slot] : stored["starts"][slot + 1]] for slot in slots]

    def other_clips(self, described: SystemInput, speaker: int, clips: Sequence[Clip]) -> Items:
        """Any held-out clips of the speaker's training take. Their embeddings are not stored."""
        frames = self._stored(described.without_embedding(), self._speech(speaker, TRAIN))
        return [described.item(clip) for clip in _cut(frames, clips)]

    def training_speech(self, speaker: int, clips: tuple[Clip, ...]) -> TrainingSpeech:
        load = partial(self.clips, speaker=speaker, clips=clips, trained=True)
        return _StoredSpeech(load, self._memory, speaker, clips)

    def segments(self, described: SystemInput, speaker: int, condition: str) -> Items:
        """The speaker's test segments in a condition."""
        stored = self._stored(described, self._speech(speaker, condition))
        clips = [stored["values"][start:stop] for start, stop in pairwise(stored["starts"])]
        return clips if described.embedding else [described.item(frames) for frames in clips]

    def _takes(self, conditions: Sequence[str], speakers: Sequence[int] | None = None) -> list[tuple[int, str]]:
        return [(speaker, condition) for condition in conditions for speaker in self.present(condition, speakers)]

    def _all_of(self, inputs: Sequence[SystemInput], speech: _Speech) -> Arrays:
        """A take's arrays for all the inputs, under their keys."""
        arrays = Arrays()
        for described in inputs:
            arrays |= nest(self._key(described, speech), self._stored(described, speech))
        return arrays

    def prepare(self, inputs: Sequence[SystemInput], conditions: Sequence[str], speakers: Sequence[int]) -> None:
        """Compute ahead, on all cores and decoding each take once, whatever is not yet in memory."""
        takes = self._takes(conditions, speakers)
        lacking = [take for take in takes if any((described, *take) not in self._memory for described in inputs)]
        for _ in stream(lambda take: self._all_of(inputs, self._speech(*take)), lacking, "features"):
            pass

    def export(
        self, path: Path, inputs: Sequence[SystemInput], conditions: Sequence[str], held: DecodedTakes | None = None
    ) -> None:
        """Write an archive that a later store can answer from. Unchanged audio is taken from `held`, and left in it."""

        def load(take: tuple[int, str]) -> Arrays:
            speech = self._speech(*take)
            if held is None or CONDITIONS[speech.condition].is_changed:
                return self._all_of(inputs, speech)
            speech.decoded.extend(held.find(speech.take))
            arrays = self._all_of(inputs, speech)
            held.keep(speech.take, speech.decoded)
            return arrays

        self._memory.limit = MEMORY_BYTES // 16  # nothing is needed again once it is written
        takes = self._takes(conditions)
        keys = [self._key(described, self._speech(*take)) for take in takes for described in inputs]
        members = (item for arrays in stream(load, takes, path.stem) for item in arrays.items())
        write_archive(path, "features", {"keys": keys}, members)
