"""Cross-validation folds of a training take: blocks of time that share no utterance with the rest."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil, floor

import numpy as np

from twinvoice.corpora.takes import Take

Clip = tuple[float, float]  # start and stop, counted in segments

_LEAST_CLIP = 1 / 3  # of a segment; shorter remnants are not trained on
_LEAST_KEPT = 1 / 4  # of the take, that a fold must leave for training
_MOST_WINDOWS = 12  # held out in one fold, however long the take


@dataclass(frozen=True)
class Fold:
    training: tuple[Clip, ...]
    held_out: tuple[Clip, ...]  # empty if this speaker only trains in this fold


def whole_segments(count: int) -> tuple[Clip, ...]:
    return tuple((float(index), index + 1.0) for index in range(count))


def _outside(count: int, spans: list[Clip]) -> tuple[Clip, ...]:
    """What `spans` leave of each segment."""
    clips, position = [], 0.0
    for start, stop in [*sorted(spans), (count, count)]:
        start = min(start, count)
        if start > position:
            cuts = [position, *range(floor(position) + 1, ceil(start)), start]
            clips += [(float(a), float(b)) for a, b in pairwise(cuts) if b - a >= _LEAST_CLIP]
        position = max(position, stop)
    return tuple(clips)


def _same_speech(take: Take, block: Clip) -> list[Clip]:
    """The spans of every recording that holds an utterance heard in `block`."""
    spans = list(zip(take.recordings, pairwise(take.edges.tolist()), strict=True))
    heard = [each for each, (start, stop) in spans if start < block[1] - 1e-9 and stop > block[0] + 1e-9]
    marks = {each.utterance for each in heard} | {each.pcm_md5 for each in heard}
    return [span for each, span in spans if each.utterance in marks or each.pcm_md5 in marks]


def _originals_and_copies(take: Take) -> tuple[list[Clip], list[Clip]]:
    """The span of the longest recording of each utterance, and the spans of the others."""
    spans = pairwise(np.clip(take.edges, 0, take.count).tolist())
    longest_first = sorted(zip(take.recordings, spans, strict=True), key=lambda pair: pair[1][0] - pair[1][1])
    originals: dict[str, Clip] = {}
    copies = []
    for recording, span in longest_first:
        if originals.setdefault(recording.utterance or recording.pcm_md5, span) != span:
            copies.append(span)
    return list(originals.values()), copies


def _windows(block: Clip, length: float) -> tuple[Clip, ...]:
    count = min(_MOST_WINDOWS, max(1, round((block[1] - block[0]) / length)))
    length = min(length, block[1] - block[0])
    return tuple((start, start + length) for start in np.linspace(block[0], block[1] - length, count).tolist())


def make_folds(take: Take, count: int, window_seconds: float) -> list[Fold]:
    """Each fold holds out one block, as windows of the length of a test segment.

    Blocks end where the nearest recording does, so no speech is lost to an utterance that straddles an
    edge. A block that this leaves too short, or too long, is not held out. If none is left, as with one
    long recording, the take is cut into equal blocks instead, without its copies.
    """
    whole, window = whole_segments(take.count), window_seconds / take.seconds
    even, ends = np.linspace(0, take.count, count + 1), np.clip(take.edges, 0, take.count)

    def fold(block: Clip, left_out: list[Clip], usable: float = take.count) -> Fold:
        training = _outside(take.count, left_out)
        kept = sum(stop - start for start, stop in training)
        if kept < _LEAST_KEPT * usable or block[1] - block[0] < min(window, usable / count) / 2:
            return Fold(whole, ())
        return Fold(training, _windows(block, window))

    snapped = ends[np.abs(ends - even[:, None]).argmin(axis=1)]
    folds = [fold(block, _same_speech(take, block)) for block in pairwise(snapped.tolist())]
    if any(each.held_out for each in folds):
        return folds
    originals, copies = _originals_and_copies(take)
    start, stop = max(originals, key=lambda span: span[1] - span[0]) if copies else (0, take.count)
    blocks = pairwise(np.linspace(start, stop, count + 1).tolist())
    return [fold(block, [block, *copies], stop - start) for block in blocks]
