"""Cross-validation folds of a training take: blocks of time that share no utterance with the rest."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil, floor

import numpy as np

from twinvoice.corpora.takes import Take

Clip = tuple[float, float]  # start and stop, counted in segments

_LEAST_CLIP = 1 / 3  # of a segment; shorter remnants are not trained on
_LEAST_KEPT = 1 / 3  # of the audio outside a block, for the block to be held out
_MOST_WINDOWS = 12  # held out in one fold, however long the take


@dataclass(frozen=True)
class Folds:
    whole: tuple[Clip, ...]
    training: tuple[tuple[Clip, ...], ...]
    held_out: tuple[tuple[Clip, ...], ...]  # empty for a fold in which this speaker only trains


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


def _windows(block: Clip, length: float) -> tuple[Clip, ...]:
    length = min(length, block[1] - block[0])
    count = min(_MOST_WINDOWS, int((block[1] - block[0]) / length + 1e-6))
    return tuple(
        (start, start + length) for start in np.linspace(block[0], block[1] - length, count).tolist()
    )


def make_folds(take: Take, count: int, window_seconds: float) -> Folds:
    """Each fold holds out one block, as windows of the length of a test segment.

    A block whose utterances cover nearly the whole take is not held out. If that leaves no block, as
    with one long recording, the take is cut at the blocks' edges instead.
    """
    whole = whole_segments(take.count)
    blocks = list(pairwise(np.linspace(0, take.count, count + 1).tolist()))
    kept = [_outside(take.count, _same_speech(take, block)) for block in blocks]
    least = _LEAST_KEPT * take.count * (1 - 1 / count)
    usable = [sum(stop - start for start, stop in clips) >= least for clips in kept]
    if not any(usable):
        kept = [_outside(take.count, [block]) for block in blocks]
        usable = [bool(clips) for clips in kept]
    return Folds(
        whole,
        tuple(clips if ok else whole for clips, ok in zip(kept, usable, strict=True)),
        tuple(
            _windows(b, window_seconds / take.seconds) if ok else ()
            for b, ok in zip(blocks, usable, strict=True)
        ),
    )
