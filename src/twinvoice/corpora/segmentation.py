"""Share each speaker's speech between training and test, so that no utterance is on both sides."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from math import inf
from pathlib import Path
from typing import Any

from twinvoice.corpora.manifest import CROSS, DEV, ROLES, TEST, TRAIN, Recording, from_record, to_record
from twinvoice.corpora.takes import Take
from twinvoice.errors import TwinvoiceError
from twinvoice.schema import Count, Rate, Seconds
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

    def save(self, path: Path) -> None:
        def record(take: Take) -> dict[str, Any]:
            shape = {key: getattr(take, key) for key in ("count", "seconds", "rate", "skip")}
            return shape | {"recordings": [to_record(each, path.parent) for each in take.recordings]}

        speakers = [(s.name, s.sex, {role: record(take) for role, take in s.takes.items()}) for s in self.speakers]
        write_json(path, {"test_seconds": self.test_seconds, "speakers": speakers})

    @classmethod
    def load(cls, path: Path) -> "Corpus":
        def take(record: dict[str, Any]) -> Take:
            recordings = tuple(from_record(each, folder) for each in record["recordings"])
            return replace(Take(**record), recordings=recordings)

        stored, folder = read_json(path), path.resolve().parent
        speakers = (
            Speaker(name, sex, {role: take(record) for role, record in takes.items()})
            for name, sex, takes in stored["speakers"]
        )
        return cls(tuple(speakers), stored["test_seconds"])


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


def _assign(recordings: list[Recording], plan: Segmentation) -> tuple[dict[str, list[Recording]], float]:
    """Recordings by role, and the seconds to skip at the start of the test role."""
    if recordings[0].role:
        return {role: [each for each in recordings if each.role == role] for role in ROLES}, 0.0
    train = _first(recordings, plan.needs(TRAIN))
    used = {recording.utterance for recording in train}
    test = [recording for recording in recordings if recording.utterance not in used]
    if _length(test) < plan.needs(TEST) and train[-1].seconds > LONG_RECORDING:
        alone = sum(recording.utterance == train[-1].utterance for recording in recordings) == 1
        if alone:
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


def _shortage(groups: dict[str, list[Recording]], short: list[str], plan: Segmentation) -> TwinvoiceError:
    def holdings(name: str) -> str:
        roles = dict.fromkeys(each.role for each in groups[name])
        amounts = (f"{_length([r for r in groups[name] if r.role == role]):.1f} s {role}".strip() for role in roles)
        return f"{name!r} has {' + '.join(amounts)} in {len(groups[name])} file(s)"

    fitting = next((p for p in _smaller(plan) if all(_takes(group, p) for group in groups.values())), None)
    advice = "no setting fits, so add recordings or remove these speakers"
    if fitting:
        changed = (key for key, value in vars(fitting).items() if value != getattr(plan, key))
        advice = "this would fit: " + " ".join(f"segments.{key}={getattr(fitting, key):g}" for key in changed)
    return TwinvoiceError(
        f"too little speech for {plan.train_count} x {plan.train_seconds:g} s of training and {plan.test_count} x "
        f"{plan.test_seconds:g} s of test from separate utterances: {', '.join(map(holdings, short))}; {advice}"
    )


def _shares_audio(a: Recording, b: Recording) -> bool:
    overlap = a.path == b.path and min(a.end or inf, b.end or inf) > max(a.start, b.start)
    return overlap or a.pcm_md5 == b.pcm_md5 or a.utterance == b.utterance


def _refuse_leaks(recordings: list[Recording], plan: Segmentation) -> None:
    roles, skip = _assign(recordings, plan)
    if skip:
        roles[TEST] = roles[TEST][1:]
    for (role, members), (other_role, others) in combinations(roles.items(), 2):
        for a in members if role == TRAIN else ():
            if twin := next((b for b in others if _shares_audio(a, b)), None):
                raise TwinvoiceError(f"{twin.path} ({other_role}) holds the same speech as {a.path} ({role})")


def segment(recordings: list[Recording], plan: Segmentation) -> Corpus:
    """Cut a checked manifest. Everything is analysed at the lowest sample rate that it holds."""
    if len({bool(recording.role) for recording in recordings}) > 1:
        unassigned = next(recording for recording in recordings if not recording.role)
        raise TwinvoiceError(f"{unassigned.path}: has no role, while other files have one")
    plan = replace(plan, rate=min(plan.rate, *(recording.rate for recording in recordings)))
    groups = by_speaker(recordings)
    for group in groups.values():
        _refuse_leaks(group, plan)
    takes = {name: _takes(group, plan) or {} for name, group in groups.items()}
    if short := [name for name in groups if not takes[name]]:
        raise _shortage(groups, short, plan)
    return Corpus(tuple(Speaker(name, groups[name][0].sex, takes[name]) for name in groups), plan.test_seconds)
