"""How long systems take, side by side on one thread."""

import os
import platform
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

from twinvoice.corpora.audio import resample
from twinvoice.corpora.manifest import TEST, TRAIN
from twinvoice.corpora.segmentation import Corpus
from twinvoice.evaluation.job import Group, Job, Labels, agrees
from twinvoice.parallel import each, single_threaded
from twinvoice.storage import Arrays
from twinvoice.systems import model
from twinvoice.systems.description import System
from twinvoice.systems.inputs import Items, Sound, SystemInput

STEPS = ("extraction", "training", "scoring")
_LEAST_SECONDS = 0.02  # a step faster than this is run several times for each measurement
Signals = list[list[np.ndarray]]  # for each speaker, the samples of each segment


@dataclass(frozen=True)
class TimedSystem:
    """Timed at the point of its grid that cross-validation chose for `job`, and then with `changes`."""

    label: str
    job: Job
    reading: Labels = field(default_factory=dict)
    changes: Labels = field(default_factory=dict)


@dataclass(frozen=True)
class TimingJob:
    systems: tuple[TimedSystem, ...]
    speakers: Group
    repeats: int
    steps: tuple[str, ...] = STEPS


@dataclass(frozen=True)
class SystemTimes:
    label: str
    reading: Labels
    seconds: dict[str, list[float]]  # by step, for each repeat

    @property
    def steps(self) -> list[str]:
        """Those that were measured, and `total` if all were."""
        return [*self.seconds, "total"] if len(self.seconds) == len(STEPS) else list(self.seconds)

    def of(self, step: str) -> np.ndarray:
        return np.sum(list(self.seconds.values()), axis=0) if step == "total" else np.array(self.seconds[step])


@dataclass(frozen=True)
class Times:
    hardware: str
    speakers: int
    audio_seconds: int
    systems: list[SystemTimes]

    def under(self, reading: Labels) -> dict[str, SystemTimes]:
        """By label. With no choices, those of the main reading."""
        return {each.label: each for each in self.systems if agrees(each.reading, reading)}


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{name[1] if name else platform.machine()}, {os.cpu_count()} cores, {platform.system()}"


def seconds_for(step: Callable[[], object]) -> float:
    start, runs = perf_counter(), 0
    while not runs or perf_counter() - start < _LEAST_SECONDS:
        step()
        runs += 1
    return (perf_counter() - start) / runs


def _at(signals: Signals, rate: int, new_rate: int) -> Signals:
    return each(lambda take: [resample(signal, rate, new_rate) for signal in take], signals)


def _seconds_for_all(step: Callable[[np.ndarray], object], signals: Signals, share: int, shares: int) -> float:
    """From one of `shares` interleaved shares of the segments, which are all of one length."""
    segments = [signal for take in signals for signal in take]
    timed = segments[share % len(segments) :: shares]
    start = perf_counter()  # one pass, since a second would find its share in the processor's cache
    for signal in timed:
        step(signal)
    return (perf_counter() - start) * len(segments) / len(timed)


class _Extraction:
    """One input, from audio that is already decoded at its own rate."""

    def __init__(self, described: SystemInput, train: Signals, test: Signals) -> None:
        self.described, self.rate, self.train, self.test = described, described.front_end.rate, train, test
        self.trained_on = each(lambda take: [self._training_item(signal) for signal in take], train)
        self.tested_on = each(self._item, [signal for take in test for signal in take])

    def _training_item(self, signal: np.ndarray) -> np.ndarray:
        return self.described.training_item(self.described.frames(Sound(signal, self.rate)), 0)

    def _item(self, signal: np.ndarray) -> np.ndarray:
        return self.described.item(self.described.frames(Sound(signal, self.rate)))

    def seconds(self, repeat: int, repeats: int) -> float:
        """Segments are extracted one by one, so each repeat times its own share of them and scales that up."""
        work = (self._training_item, self.train), (self._item, self.test)
        return sum(_seconds_for_all(step, signals, repeat, repeats) for step, signals in work if signals)


class _Bench:
    """One system on its extracted inputs. Setting it up also warms it up."""

    def __init__(self, system: System, extracted: dict[SystemInput, _Extraction], speakers: int) -> None:
        self.system, self.extracted = system, extracted
        self.speech = [model.TrainingSpeech(partial(self._trained_on, speaker)) for speaker in range(speakers)]
        self.state = self.training()

    def _trained_on(self, speaker: int, described: SystemInput) -> Items:
        return self.extracted[described].trained_on[speaker]

    def training(self) -> Arrays:
        return model.fit(self.system, self.speech)

    def scoring(self) -> np.ndarray:
        return model.scorer(self.system, self.state)(lambda described: self.extracted[described].tested_on)


def time_systems(timing: TimingJob, systems: Sequence[System], corpus: Corpus) -> Times:
    """`systems` are those of `timing`, with no grid left.

    They are taken in turn within each repeat, so that a slow moment of the machine hits them alike.
    """

    def decoded(role: str) -> Signals:
        return each(lambda speaker: list(corpus.speakers[speaker].takes[role].segments()), timing.speakers)

    train, test = decoded(TRAIN), decoded(TEST) if "scoring" in timing.steps else []
    inputs = list(dict.fromkeys(described for system in systems for described in system.inputs))
    signals = {
        rate: (_at(train, corpus.rate, rate), _at(test, corpus.rate, rate))
        for rate in {each.front_end.rate for each in inputs}
    }
    extracted = {one: _Extraction(one, *signals[one.front_end.rate]) for one in inputs}
    times = [SystemTimes(one.label, one.reading, {step: [] for step in timing.steps}) for one in timing.systems]
    with single_threaded():
        benches = [_Bench(system, extracted, len(timing.speakers)) for system in systems]
        for bench in benches if test else ():
            bench.scoring()
        for repeat in range(timing.repeats):
            timed = inputs if "extraction" in timing.steps else []
            extraction = {one: extracted[one].seconds(repeat, timing.repeats) for one in timed}
            for own, bench in zip(times, benches, strict=True):
                for step, repeats in own.seconds.items():
                    if step == "extraction":
                        repeats.append(sum(extraction[described] for described in bench.system.inputs))
                    else:
                        repeats.append(seconds_for(bench.training if step == "training" else bench.scoring))
    length = sum(len(x) for take in train + test for x in take) / corpus.rate
    return Times(hardware(), len(timing.speakers), round(length), times)
