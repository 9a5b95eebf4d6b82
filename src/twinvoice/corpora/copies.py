"""Give the recordings that hold the same sound one `utterance`, so that no split or fold can part them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from twinvoice.corpora.fingerprints import FRAMES_PER_SECOND, Fingerprint
from twinvoice.corpora.manifest import Recording
from twinvoice.corpora.matching import THOROUGH, WIDE, Match, find_matches
from twinvoice.errors import TwinvoiceError
from twinvoice.parallel import each

_SMALL_CORPUS = 15 * 60  # seconds; up to this, all speakers are searched together as thoroughly as one
# How much of the shorter recording must be shared. Two speakers may well share a jingle.
_SHARE_OF_ONE_SPEAKER, _SHARE_OF_TWO = 0.25, 0.5
_LONG_SHARED = 20  # seconds that make a copy of one speaker's recording, however long it is


def _matches(recordings: Sequence[Recording], prints: Sequence[Fingerprint]) -> list[Match]:
    speakers: dict[str, list[int]] = {}
    for position, recording in enumerate(recordings):
        speakers.setdefault(recording.speaker, []).append(position)
    small = sum(recording.seconds for recording in recordings) <= _SMALL_CORPUS
    searches = [(list(range(len(prints))), THOROUGH if small else WIDE)]
    searches += [(positions, THOROUGH) for positions in speakers.values()]
    found = each(lambda search: find_matches(prints, *search), searches)
    return [match for matches in found for match in matches]


def _same_sound(recordings: Sequence[Recording], prints: Sequence[Fingerprint]) -> Iterator[tuple[int, int]]:
    """Pairs of positions, by equal samples and by fingerprint."""
    first: dict[str, int] = {}
    for position, recording in enumerate(recordings):
        if (earlier := first.setdefault(recording.pcm_md5, position)) != position:
            yield earlier, position
    for match in _matches(recordings, prints) if prints else ():
        a, b = recordings[match.first], recordings[match.second]
        share = match.frames / min(len(prints[match.first]), len(prints[match.second]))
        if a.speaker == b.speaker:
            same = share >= _SHARE_OF_ONE_SPEAKER or match.frames >= _LONG_SHARED * FRAMES_PER_SECOND
        else:
            same = share > _SHARE_OF_TWO and not a.overlaps(b)  # people in one recording may talk at once
        if same:
            yield match.first, match.second


class _Groups:
    """Positions joined into groups, each known by its lowest."""

    def __init__(self, count: int) -> None:
        self._lower = list(range(count))

    def first(self, position: int) -> int:
        while self._lower[position] != position:
            self._lower[position] = self._lower[self._lower[position]]  # shortens the next search
            position = self._lower[position]
        return position

    def join(self, a: int, b: int) -> None:
        low, high = sorted((self.first(a), self.first(b)))
        self._lower[high] = low


def join_copies(recordings: Sequence[Recording], prints: Sequence[Fingerprint]) -> list[Recording]:
    """With no fingerprints, only equal samples count. A sound under two speakers is refused."""
    sounds, utterances = _Groups(len(recordings)), _Groups(len(recordings))
    for first, second in _same_sound(recordings, prints):
        a, b = recordings[first], recordings[second]
        if a.speaker != b.speaker:
            raise TwinvoiceError(f"{b.where}: the same audio as {a.where}, under another speaker")
        sounds.join(first, second)
        utterances.join(first, second)
    stated: dict[tuple[str, str], int] = {}
    for position, recording in enumerate(recordings):
        utterances.join(position, stated.setdefault((recording.speaker, recording.utterance), position))
    joined = []
    for position, recording in enumerate(recordings):
        original = sounds.first(position)
        copy_of = "" if original == position else recordings[original].listed_as
        joined.append(replace(recording, utterance=recordings[utterances.first(position)].utterance, copy_of=copy_of))
    return joined
