"""Mono blocks of the recordings that share a file, from one pass over it however many they are."""

from collections import deque
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from twinvoice.corpora.decoding import MAX_HOURS, Chunk, decode, too_long
from twinvoice.corpora.manifest import Recording
from twinvoice.errors import TwinvoiceError

BLOCK_SAMPLES = 1 << 20
_OVERSHOOT = 0.5  # seconds by which a segment may pass the end of its file, as in Kaldi
_OPPOSED = -0.25  # channels that correlate below this have opposite polarity


class Block(NamedTuple):
    samples: np.ndarray  # float32
    rate: int


def _mono(channels: np.ndarray) -> np.ndarray:
    """The mean of the channels, after turning over any that would cancel the loudest."""
    if len(channels) == 1:
        return channels[0]
    centred = (channels - channels.mean(axis=1, keepdims=True)).astype(np.float64)
    products = centred @ centred.T
    powers = products.diagonal()
    loudest = powers.argmax()
    opposed = products[loudest] < _OPPOSED * np.sqrt(powers * powers[loudest])
    signs = np.where(opposed == opposed[0], np.float32(1), np.float32(-1))
    return (channels * signs[:, None]).mean(axis=0)


class _Span:
    """Gathers one recording's share of the chunks into blocks, which do not depend on where chunks begin."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.ready: deque[Block] = deque()
        self.finished = False
        self._held: list[np.ndarray] = []
        self._rate = 0

    def _release(self, *, everything: bool) -> None:
        length = sum(piece.shape[1] for piece in self._held)
        stop = length if everything else length - length % BLOCK_SAMPLES
        if not stop:
            return
        held = np.concatenate(self._held, axis=1) if len(self._held) > 1 else self._held[0]
        if not np.isfinite(held).all():
            raise TwinvoiceError(f"{self.recording.where}: holds NaN or infinite samples")
        for first in range(0, stop, BLOCK_SAMPLES):
            self.ready.append(Block(_mono(held[:, first : first + BLOCK_SAMPLES]), self._rate))
        self._held = [held[:, stop:]] if stop < length else []

    def add(self, chunk: Chunk) -> None:
        recording, (samples, rate, start) = self.recording, chunk
        if recording.channel is not None:
            if recording.channel >= len(samples):
                raise TwinvoiceError(f"{recording.where}: no channel {recording.channel}; they count from 0")
            samples = samples[recording.channel, None]
        if self._held and (rate, len(samples)) != (self._rate, len(self._held[0])):
            self._release(everything=True)
        offset, length = round(start * rate), samples.shape[1]
        first = round(recording.start * rate) - offset
        last = inf if recording.end is None else round(recording.end * rate) - offset
        if min(last, length) - first > MAX_HOURS * 3600 * rate:
            raise too_long(recording.where)
        if piece := range(max(first, 0), int(min(last, length))):
            self._held.append(samples[:, piece.start : piece.stop])
        self._rate, self.finished = rate, last <= length
        self._release(everything=self.finished)

    def end_of_file(self, seconds: float) -> None:
        if self.recording.start > seconds or (self.recording.end or 0) > seconds + _OVERSHOOT:
            raise TwinvoiceError(f"{self.recording.where}: the segment runs past the end of the file")
        self._release(everything=True)
        self.finished = True


class FileReader:
    """Reads each of its recordings once. Those asked for out of the order of time wait in memory."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._spans = [_Span(recording) for recording in recordings]
        self._waiting = deque(sorted(self._spans, key=lambda span: span.recording.start))
        self._open: list[_Span] = []
        earliest = self._waiting[0].recording
        whole = earliest.start == 0 and earliest.end is None
        self._chunks = decode(earliest.path, earliest.pcm, earliest.start, whole)
        self._reached = 0.0

    def _advance(self) -> None:
        chunk = next(self._chunks, None)
        if chunk is None:
            for span in (*self._open, *self._waiting):
                span.end_of_file(self._reached)
            return
        self._reached = float(chunk.start) + chunk.samples.shape[1] / chunk.rate
        while self._waiting and self._waiting[0].recording.start < self._reached:
            self._open.append(self._waiting.popleft())
        for span in self._open:
            span.add(chunk)
        self._open = [span for span in self._open if not span.finished]
        if not self._open and not self._waiting:
            self._chunks.close()

    def blocks(self, index: int) -> Iterator[Block]:
        """The audio of the recording at `index`."""
        span = self._spans[index]
        while span.ready or not span.finished:
            if span.ready:
                yield span.ready.popleft()
            else:
                self._advance()


def by_file(recordings: Sequence[Recording]) -> list[list[int]]:
    """The positions of the recordings, grouped by the file that they are in."""
    groups: dict[str, list[int]] = {}
    for position, recording in enumerate(recordings):
        groups.setdefault(recording.path, []).append(position)
    return list(groups.values())


def read_each(recordings: Sequence[Recording]) -> Iterator[Iterator[Block]]:
    """The blocks of each recording in turn."""
    places = {position: (group, index) for group in by_file(recordings) for index, position in enumerate(group)}
    readers: dict[str, FileReader] = {}
    for position, recording in enumerate(recordings):
        group, index = places[position]
        if index == 0:
            readers[recording.path] = FileReader([recordings[member] for member in group])
        yield readers[recording.path].blocks(index)
        if position == group[-1]:
            del readers[recording.path]
