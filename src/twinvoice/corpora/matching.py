"""Find the fingerprints that share a sound, without comparing all pairs.

Nearby peaks form landmarks. Two recordings with many equal landmarks at one offset are candidates, and
a candidate stands if the fingerprints agree at that offset. The work for each landmark is bounded.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from twinvoice.corpora.fingerprints import BINS, FRAMES_PER_SECOND, Fingerprint

_REACH = 64  # frames; a landmark spans fewer
_MOST_VOTES = 1 << 25  # past this, only some keys are used, which bounds the memory
_CANDIDATES = 4  # for each recording
_LEAST_OVERLAP = FRAMES_PER_SECOND // 2
_COMPARED = 30 * FRAMES_PER_SECOND  # at most, since two recorders' clocks drift apart
# Other speech, even the same speaker's, agrees by less than this over the root of the number of frames.
_CHANCE = 4.0
_LEAST_AGREEMENT = 0.15
_PIECE = 2 * FRAMES_PER_SECOND  # in which the extent of a match is measured
_TIME_BITS = 21  # for an offset of up to four hours either way


class Search(NamedTuple):
    shapes: tuple[tuple[int, ...], ...]  # of the landmarks: how many peaks after the first each other one is
    neighbours: int  # equal landmarks that each is compared with
    least_votes: int


# Two peaks survive a distant microphone more often than three, but are too common to tell many files apart.
THOROUGH = Search(((1,), (2,), (3,), (4,), (5,)), neighbours=16, least_votes=4)
WIDE = Search(((1, 2), (1, 3), (2, 4)), neighbours=4, least_votes=2)


class Match(NamedTuple):
    first: int
    second: int
    frames: int  # in which they agree


def _landmarks(fingerprint: Fingerprint, search: Search, one_in: int) -> tuple[np.ndarray, np.ndarray]:
    """The key and the frame of each landmark."""
    times, bins = fingerprint.times.astype(np.int64), fingerprint.bins.astype(np.int64)
    steps = np.array(search.shapes)
    anchors = np.arange(max(0, len(times) - steps.max()))[:, None]
    keys = bins[anchors]
    for step in steps.T:
        delays = np.minimum(times[anchors + step] - times[anchors], _REACH - 1)
        keys = (keys * BINS + bins[anchors + step]) * _REACH + delays // 2
    used = keys // _REACH % one_in == 0
    return keys[used], np.broadcast_to(times[anchors], keys.shape)[used]


def _votes(prints: Sequence[Fingerprint], search: Search) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of equal landmarks, a code of both recordings and their offset, and the frame in the first."""
    possible = sum(len(each.times) for each in prints) * len(search.shapes) * search.neighbours
    landmarks = [_landmarks(fingerprint, search, 1 + possible // _MOST_VOTES) for fingerprint in prints]
    keys = np.concatenate([keys for keys, _ in landmarks])
    keys, order = np.divmod(np.sort(keys * len(keys) + np.arange(len(keys))), max(1, len(keys)))  # a fast stable sort
    times = np.concatenate([times for _, times in landmarks])[order]
    owners = np.repeat(np.arange(len(prints)), [len(times) for _, times in landmarks])[order]
    codes, frames, left = [], [], np.arange(len(keys))
    for distance in range(1, search.neighbours + 1):
        left = left[left + distance < len(keys)]
        left = left[keys[left] == keys[left + distance]]
        first = left[owners[left] != owners[left + distance]]
        second = first + distance
        pairs = owners[first] * len(prints) + owners[second]
        codes.append((pairs << _TIME_BITS) + times[second] - times[first] + (1 << _TIME_BITS - 1))
        frames.append(times[first])
    return np.concatenate(codes), np.concatenate(frames)


def _candidates(prints: Sequence[Fingerprint], search: Search) -> Iterator[tuple[int, int, int, int]]:
    """Two recordings, the frames by which the second is later, and a frame of the first where they agree."""
    codes, frames = _votes(prints, search)
    order = np.argsort(codes)
    codes, starts, counts = np.unique(codes[order], return_index=True, return_counts=True)
    votes = counts.copy()
    adjacent = np.flatnonzero(np.diff(codes) == 1)  # an offset between two frames shares its votes between them
    votes[adjacent] += counts[adjacent + 1] * (counts[adjacent] >= counts[adjacent + 1])
    votes[adjacent + 1] += counts[adjacent] * (counts[adjacent] < counts[adjacent + 1])
    strong = np.flatnonzero(votes >= search.least_votes)
    tried, pairs = [0] * len(prints), set()
    for index in strong[np.argsort(-votes[strong], kind="stable")].tolist():
        pair, offset = divmod(int(codes[index]), 1 << _TIME_BITS)
        first, second = divmod(pair, len(prints))
        if pair not in pairs and min(tried[first], tried[second]) < _CANDIDATES:
            pairs.add(pair)
            tried[first] += 1
            tried[second] += 1
            yield first, second, offset - (1 << _TIME_BITS - 1), int(frames[order[starts[index]]])


def _agreement(a: np.ndarray, b: np.ndarray) -> float:
    """The correlation of two stretches of marks, beyond what equal timing alone would give."""
    marks_a, marks_b = (np.bitwise_count(marks).sum(axis=1, dtype=np.float64) for marks in (a, b))
    shared = np.bitwise_count(a & b).sum() - marks_a @ marks_b / BINS
    spread = (marks_a @ (1 - marks_a / BINS)) * (marks_b @ (1 - marks_b / BINS))
    return float(shared / np.sqrt(spread)) if spread else 0.0


def _shared_frames(a: Fingerprint, b: Fingerprint, offset: int, frame: int) -> int:
    """How many frames agree when `b` is `offset` later; none unless those round `frame` do beyond chance."""
    start, stop = max(0, -offset), min(len(a), len(b) - offset)
    if stop - start < _LEAST_OVERLAP:
        return 0
    ours, theirs = a.marks[start:stop], b.marks[start + offset : stop + offset]
    count = min(len(ours), _COMPARED)
    first = min(max(0, frame - start - count // 2), len(ours) - count)
    near = slice(first, first + count)
    if _agreement(ours[near], theirs[near]) < max(_LEAST_AGREEMENT, _CHANCE / count**0.5):
        return 0
    pieces = max(1, len(ours) // _PIECE)
    agreeing = differing = 0
    for our_piece, their_piece in zip(np.array_split(ours, pieces), np.array_split(theirs, pieces), strict=True):
        if _agreement(our_piece, their_piece) > _LEAST_AGREEMENT:
            agreeing += 1
        elif our_piece.any() and their_piece.any():  # a pause counts for neither
            differing += 1
    return len(ours) * agreeing // max(1, agreeing + differing)


def find_matches(prints: Sequence[Fingerprint], among: Sequence[int], search: Search) -> list[Match]:
    """The matches between the fingerprints at the positions `among`."""
    chosen, matches = [prints[position] for position in among], []
    for first, second, offset, frame in _candidates(chosen, search):
        if frames := _shared_frames(chosen[first], chosen[second], offset, frame):
            matches.append(Match(among[first], among[second], frames))
    return matches
