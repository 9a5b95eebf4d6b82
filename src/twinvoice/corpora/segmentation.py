"""Share each speaker's speech between training and test, so that no utterance is on both sides."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from twinvoice.corpora.audio import true_rate
from twinvoice.corpora.manifest import (
    CROSS,
    DEV,
    ROLES,
    TEST,
    TRAIN,
    Recording,
    first_few,
    longest_of_each,
    restored,
    stored,
)
from twinvoice.corpora.takes import Take
from twinvoice.errors import TwinvoiceError
from twinvoice.schema import Count, Rate, Seconds, build
from twinvoice.storage import digest, read_json, write_json

LONG_RECORDING = 40.0  # seconds; anything longer holds many utterances and may be divided
GAP = 1.0  # seconds left unused where that is done


@dataclass(frozen=True)
class Segmentation:
    train_count: Count = 6
    train_seconds: Seconds = 9.0
    test_count: Count = 10
    test_seconds: Seconds = 6.0
    rate: Rate = 16000

    def shape(self, role: str) -> tuple[int, float]:
        return (self.train_count, self.train_seconds) if role == TRAIN else (self.test_count, self.test_seconds)

    def needs(self, role: str) -> float:
        count, seconds = self.shape(role)
        return count * seconds - 1e-6


@dataclass(frozen=True)
class StatedSegments:
    """The `segments` section. What it leaves as None is the corpus's own."""

    train_count: Count | None = None
    train_seconds: Seconds | None = None
    test_count: Count | None = None
    test_seconds: Seconds | None = None
    rate: Rate = 16000

    def over(self, own: Segmentation) -> Segmentation:
        return replace(own, **{key: value for key, value in asdict(self).items() if value is not None})


@dataclass(frozen=True)
class Speaker:
    name: str
    sex: str
    takes: dict[str, Take]  # by role


@dataclass(frozen=True)
class Corpus:
    speakers: tuple[Speaker, ...]
    test_seconds: float

    @property
    def rate(self) -> int:
        return self.speakers[0].takes[TRAIN].rate

    @cached_property
    def checksum(self) -> str:
        return digest([(s.name, s.sex, {r: t.checksum for r, t in s.takes.items()}) for s in self.speakers])

    def _moved(self, move: Callable[[Recording, Path], Recording], folder: Path) -> "Corpus":
        def moved(take: Take) -> Take:
            return replace(take, recordings=tuple(move(each, folder) for each in take.recordings))

        speakers = (replace(s, takes={role: moved(take) for role, take in s.takes.items()}) for s in self.speakers)
        return replace(self, speakers=tuple(speakers))

    def save(self, path: Path) -> None:
        write_json(path, asdict(self._moved(stored, path.parent.resolve())))

    @classmethod
    def load(cls, path: Path) -> "Corpus":
        return build(cls, read_json(path), path.name)._moved(restored, path.resolve().parent)


def by_speaker(recordings: list[Recording]) -> dict[str, list[Recording]]:
    """Each speaker's recordings, with those of one utterance side by side."""
    groups: dict[str, dict[str, list[Recording]]] = {}
    for recording in recordings:
        groups.setdefault(recording.speaker, {}).setdefault(recording.utterance, []).append(recording)
    return {name: [each for group in groups[name].values() for each in group] for name in sorted(groups)}


def _length(recordings: list[Recording]) -> float:
    return sum(recording.seconds for recording in recordings)


def _first(recordings: list[Recording], seconds: float) -> list[Recording]:
    total = 0.0
    for count, recording in enumerate(recordings, 1):
        total += recording.seconds
        if total >= seconds:
            return recordings[:count]
    return recordings


def _in_order(recordings: list[Recording], plan: Segmentation) -> tuple[list[Recording], list[Recording]]:
    """The first recordings, to train on, and those of all other utterances."""
    train = _first(recordings, plan.needs(TRAIN))
    used = {recording.utterance for recording in train}
    return train, [recording for recording in recordings if recording.utterance not in used]


def _assign(recordings: list[Recording], plan: Segmentation) -> tuple[dict[str, list[Recording]], float]:
    """Recordings by role, and the seconds to skip at the start of the test role."""
    if recordings[0].role:
        return {role: [each for each in recordings if each.role == role] for role in ROLES}, 0.0
    train, test = _in_order(recordings, plan)
    if _length(test) >= plan.needs(TEST):
        return {TRAIN: train, TEST: test}, 0.0
    # Copies would put the two halves of a divided recording on both sides, so one of each utterance is used.
    train, test = _in_order(longest_of_each(recordings), plan)
    if _length(test) < plan.needs(TEST) and train[-1].seconds > LONG_RECORDING:
        return {TRAIN: train, TEST: [train[-1], *test]}, plan.needs(TRAIN) - _length(train[:-1]) + GAP
    return {TRAIN: train, TEST: test}, 0.0


def _takes(recordings: list[Recording], plan: Segmentation) -> dict[str, Take] | None:
    """None if the speaker has too little speech."""
    roles, test_skip = _assign(recordings, plan)
    takes = {}
    for role, members in roles.items():
        if role in (CROSS, DEV) and not members:
            continue
        skip = test_skip if role == TEST else 0.0
        if _length(members) - skip < plan.needs(role):
            return None
        takes[role] = Take(tuple(_first(members, plan.needs(role) + skip)), *plan.shape(role), plan.rate, skip)
    return takes


def _smaller(plan: Segmentation) -> Iterator[Segmentation]:
    """Ever more modest plans: fewer segments first, then shorter ones."""
    for tenths in range(9, 1, -1):
        fewer = replace(
            plan,
            train_count=max(min(3, plan.train_count), round(plan.train_count * tenths / 10)),
            test_count=max(1, round(plan.test_count * tenths / 10)),
        )
        yield fewer
    for tenths in range(9, 0, -1):
        yield replace(
            fewer,
            train_seconds=max(1.0, round(plan.train_seconds * tenths / 10, 1)),
            test_seconds=max(1.0, round(plan.test_seconds * tenths / 10, 1)),
        )


def _holdings(group: list[Recording]) -> str:
    roles = dict.fromkeys(each.role for each in group)
    amounts = (f"{_length([each for each in group if each.role == role]):.1f} s {role}".strip() for role in roles)
    return f"{group[0].speaker!r} has {' + '.join(amounts)} in {len(group)} file(s)"


def _shortage(groups: dict[str, list[Recording]], short: list[str], plan: Segmentation) -> TwinvoiceError:
    remedies = []
    if fitting := next((p for p in _smaller(plan) if all(_takes(group, p) for group in groups.values())), None):
        changed = (key for key, value in vars(fitting).items() if value != getattr(plan, key))
        remedies.append("set " + " ".join(f"segments.{key}={getattr(fitting, key):g}" for key in changed))
    if len(groups) - len(short) >= 2:
        remedies.append("leave speakers out with corpus.drop_short=true")
    examples = first_few([_holdings(groups[name]) for name in short], 3)
    return TwinvoiceError(
        f"too little speech: {', or '.join(remedies) or 'add recordings'}. {len(short)} of {len(groups)} speakers lack "
        f"{plan.train_count} x {plan.train_seconds:g} s to train and {plan.test_count} x {plan.test_seconds:g} s "
        f"of other utterances to test: {examples}"
    )


def _refuse_leaks(recordings: list[Recording], plan: Segmentation) -> None:
    roles, skip = _assign(recordings, plan)
    if skip:
        roles[TEST] = roles[TEST][1:]
    trained: dict[tuple[str, str], list[Recording]] = {}
    for each in roles.pop(TRAIN):
        for mark in ("utterance", each.utterance), ("samples", each.pcm_md5), ("file", each.path):
            trained.setdefault(mark, []).append(each)
    for role, members in roles.items():
        for each in members:
            twins = [
                *trained.get(("utterance", each.utterance), ()),
                *trained.get(("samples", each.pcm_md5), ()),
                *filter(each.overlaps, trained.get(("file", each.path), ())),
            ]
            if twins:
                raise TwinvoiceError(f"{each.where} ({role}) holds the same speech as {twins[0].where} ({TRAIN})")


def segment(recordings: list[Recording], plan: Segmentation, *, drop_short: bool = False) -> Corpus:
    """Cut a checked manifest. Everything is analysed at the lowest rate that any speaker's sound fills."""
    if len({bool(recording.role) for recording in recordings}) > 1:
        unassigned = next(recording for recording in recordings if not recording.role)
        raise TwinvoiceError(f"{unassigned.path}: has no role, while other files have one")
    groups = by_speaker(recordings)
    for group in groups.values():
        _refuse_leaks(group, plan)
    takes = {name: found for name, group in groups.items() if (found := _takes(group, plan))}
    if short := [name for name in groups if name not in takes]:
        if not drop_short or len(takes) < 2:
            raise _shortage(groups, short, plan)
        logging.getLogger("twinvoice").info(f"left out {len(short)} with too little speech: {', '.join(short)}")
    stated = min(plan.rate, *(recording.rate for name in takes for recording in groups[name]))
    rate, name = min((true_rate(take.recordings), name) for name in takes for take in takes[name].values())
    if rate < stated:
        logging.getLogger("twinvoice").info(f"analysed at {rate} Hz, since the sound of {name!r} reaches no higher")
    rate = min(rate, stated)
    speakers = (
        Speaker(name, groups[name][0].sex, {role: take.at_rate(rate) for role, take in takes[name].items()})
        for name in takes
    )
    return Corpus(tuple(speakers), plan.test_seconds)
