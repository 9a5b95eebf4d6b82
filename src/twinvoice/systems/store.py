"""Frames and embeddings on demand, one speaker at a time, computed at most once.

Everything is found by a key made of the audio's content and the settings. A request is answered from
memory, else from an archive that an earlier stage wrote, else from `joblib.Memory` if one is given,
else by computing it.
"""

import threading
import zlib
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from twinvoice.corpora.audio import resample
from twinvoice.corpora.conditions import CONDITIONS
from twinvoice.corpora.folds import Clip, Fold, make_folds, whole_segments
from twinvoice.corpora.manifest import TRAIN
from twinvoice.corpora.segmentation import Corpus
from twinvoice.corpora.takes import Take
from twinvoice.errors import TwinvoiceError
from twinvoice.parallel import stream
from twinvoice.storage import Archive, digest, write_archive
from twinvoice.systems.system import Enrolee, Items, Source

MEMORY_BYTES = 800 << 20
_MOST_HELD_SECONDS = 600  # longer takes are decoded again for each front end
_last = threading.local()
Ragged = tuple[np.ndarray, np.ndarray]  # the rows of all clips, and where each clip's begin


def _pack(items: Items) -> Ragged:
    return np.concatenate(items), np.cumsum([0, *map(len, items)])


def _cut(frames: Ragged, clips: Sequence[Clip]) -> Items:
    values, starts = frames
    edges = np.rint(np.interp(np.ravel(clips), np.arange(len(starts)), starts)).astype(int).reshape(-1, 2)
    return [values[start : max(stop, start + 1)] for start, stop in edges]


class Store:
    def __init__(
        self,
        corpus: Corpus,
        folds: int,
        archives: Sequence[Path] = (),
        remember: Callable[[str, Callable[[], Any]], Any] | None = None,
    ) -> None:
        self.corpus, self.fold_count, self._remember = corpus, folds, remember
        self._archives = {key: a for a in (Archive(p, "features") for p in archives) for key in a.header["keys"]}
        self._held: OrderedDict[Any, Ragged] = OrderedDict()
        self._own_models: dict[tuple, dict] = {}
        self._bytes, self._budget, self._lock = 0, MEMORY_BYTES, threading.Lock()
        takes, window = [speaker.takes[TRAIN] for speaker in corpus.speakers], corpus.test_seconds
        # For each speaker. The finer folds give models nearly as good as the final one, to calibrate with.
        self.folds = [make_folds(take, folds, window) for take in takes]
        self.fine_folds = [make_folds(take, 2 * folds, window) for take in takes]
        self._slots = [self._number_clips(speaker) for speaker in range(len(takes))]

    def _number_clips(self, speaker: int) -> dict[tuple[Clip, bool], int]:
        """Every clip of a training take that is ever embedded, and whether it is trained on."""
        folds = [
            Fold(whole_segments(self.take(speaker, TRAIN).count), ()),
            *self.folds[speaker],
            *self.fine_folds[speaker],
        ]
        trained = [(clip, True) for fold in folds for clip in fold.training]
        held_out = [(clip, False) for fold in folds for clip in fold.held_out]
        return {entry: slot for slot, entry in enumerate(dict.fromkeys(trained + held_out))}

    def take(self, speaker: int, condition: str) -> Take:
        return self.corpus.speakers[speaker].takes[CONDITIONS[condition].role]

    def present(self, condition: str, speakers: Sequence[int] | None = None) -> list[int]:
        """Those of the speakers, by default all, who have audio for a condition."""
        speakers = range(len(self.corpus.speakers)) if speakers is None else speakers
        return [s for s in speakers if CONDITIONS[condition].role in self.corpus.speakers[s].takes]

    def _key(self, settings: str, speaker: int, condition: str) -> str:
        return digest([settings, self.take(speaker, condition).checksum, condition])[:32]

    def _settings(self, source: Source) -> str:
        """Which clips are embedded depends on the folds."""
        return f"{source.key} {self.fold_count} {self.corpus.test_seconds}" if source.embedding else source.key

    def _hold(self, name: Any, load: Callable[[], Ragged]) -> Ragged:
        with self._lock:
            if name in self._held:
                self._held.move_to_end(name)
                return self._held[name]
        value = load()
        with self._lock:
            self._bytes += 0 if name in self._held else value[0].nbytes
            self._held[name] = value
            while self._bytes > self._budget and len(self._held) > 1:
                self._bytes -= self._held.popitem(last=False)[1][0].nbytes
        return value

    def _find(self, settings: str, speaker: int, condition: str, compute: Callable[[], Items]) -> Ragged:
        def load() -> Ragged:
            key = self._key(settings, speaker, condition)
            if archive := self._archives.get(key):
                return archive[key], archive[f"{key}.starts"]
            try:
                return self._remember(key, lambda: _pack(compute())) if self._remember else _pack(compute())
            except TwinvoiceError as error:
                raise TwinvoiceError(f"{error} (speaker {self.corpus.speakers[speaker].name!r})") from error

        return self._hold((settings, speaker, condition), load)

    def _signals(self, speaker: int, condition: str, rate: int) -> Iterable[np.ndarray]:
        """Each thread keeps the last take it decoded, at each rate asked for, for the next front end."""
        take = self.take(speaker, condition)
        if take.count * take.seconds > _MOST_HELD_SECONDS:
            return (resample(signal, take.rate, rate) for signal in CONDITIONS[condition].segments(take))
        if getattr(_last, "name", None) != (take.checksum, condition):
            _last.signals = {take.rate: list(CONDITIONS[condition].segments(take))}
            _last.name = (take.checksum, condition)
        if rate not in _last.signals:
            _last.signals[rate] = [resample(signal, take.rate, rate) for signal in _last.signals[take.rate]]
        return _last.signals[rate]

    def _frames(self, source: Source, speaker: int, condition: str) -> Ragged:
        def compute() -> Items:
            return list(map(source.front_end, self._signals(speaker, condition, source.front_end.rate)))

        return self._find(source.frames_key, speaker, condition, compute)

    def _embeddings(self, source: Source, speaker: int, condition: str) -> Ragged:
        def compute() -> Items:
            frames = self._frames(source, speaker, condition)
            if condition != TRAIN:
                return [source.item(clip) for clip in _cut(frames, whole_segments(len(frames[1]) - 1))]
            entries, name = list(self._slots[speaker]), self.take(speaker, TRAIN).checksum
            return [
                source.training_item(clip, zlib.crc32(f"{name}{span}".encode())) if trained else source.item(clip)
                for (span, trained), clip in zip(entries, _cut(frames, [span for span, _ in entries]), strict=True)
            ]

        return self._find(self._settings(source), speaker, condition, compute)

    def _stored(self, source: Source, speaker: int, condition: str) -> Ragged:
        return (self._embeddings if source.embedding else self._frames)(source, speaker, condition)

    def clips(self, source: Source, speaker: int, clips: Sequence[Clip], *, trained: bool) -> Items:
        """Clips of the speaker's training take, to be trained on or held out."""
        values, starts = self._stored(source, speaker, TRAIN)
        if not source.embedding:
            return _cut((values, starts), clips)
        slots = (self._slots[speaker][clip, trained] for clip in clips)
        return [values[starts[slot] : starts[slot + 1]] for slot in slots]

    def enrolee(self, speaker: int, clips: tuple[Clip, ...]) -> Enrolee:
        load = partial(self.clips, speaker=speaker, clips=clips, trained=True)
        return Enrolee(load, self._own_models.setdefault((speaker, clips), {}))

    def other_clips(self, source: Source, speaker: int, clips: Sequence[Clip]) -> Items:
        """Held-out clips that no fold lists, and that are therefore not stored."""
        return [source.item(frames) for frames in _cut(self._frames(source, speaker, TRAIN), clips)]

    def segments(self, source: Source, speaker: int, condition: str) -> Items:
        """The speaker's test segments in a condition."""
        values, starts = self._stored(source, speaker, condition)
        return [values[start:stop] for start, stop in pairwise(starts)]

    def _takes(self, conditions: Sequence[str], speakers: Sequence[int] | None = None) -> list[tuple[int, str]]:
        return [(speaker, condition) for condition in conditions for speaker in self.present(condition, speakers)]

    def prepare(self, sources: Sequence[Source], conditions: Sequence[str], speakers: Sequence[int]) -> None:
        """Compute ahead, on all cores and decoding each take once, whatever is not yet in memory."""

        def lacking(take: tuple[int, str]) -> bool:
            return any((self._settings(source), *take) not in self._held for source in sources)

        takes = [take for take in self._takes(conditions, speakers) if lacking(take)]
        for _ in stream(lambda take: [len(self._stored(s, *take)) for s in sources], takes, "features"):
            pass

    def export(self, path: Path, sources: Sequence[Source], conditions: Sequence[str]) -> None:
        """Write an archive that a later `Store` can answer from."""
        self._budget = MEMORY_BYTES // 16  # nothing is needed again once it is written
        takes, sources = self._takes(conditions), list(dict.fromkeys(sources))
        keys = [[self._key(self._settings(s), *take) for s in sources] for take in takes]

        def members() -> Iterator[tuple[str, np.ndarray]]:
            results = stream(lambda take: [self._stored(s, *take) for s in sources], takes, path.stem)
            for names, stored in zip(keys, results, strict=True):
                for key, (values, starts) in zip(names, stored, strict=True):
                    yield from ((key, values), (f"{key}.starts", starts))

        write_archive(path, "features", {"keys": [key for names in keys for key in names]}, members())
