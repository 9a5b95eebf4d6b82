"""How long systems take, side by side on one thread."""

import os
import platform
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

from twinvoice.corpora.audio import resample
from twinvoice.corpora.manifest import TEST, TRAIN
from twinvoice.corpora.segmentation import Corpus
from twinvoice.evaluation.job import Group, Job
from twinvoice.parallel import each, single_threaded
from twinvoice.storage import Arrays
from twinvoice.systems import model
from twinvoice.systems.description import System
from twinvoice.systems.inputs import Items, Sound, SystemInput

STEPS = ("extraction", "training", "scoring")
_LEAST_SECONDS = 0.02  # a step faster than this is run several times for each measurement
Signals = list[list[np.ndarray]]  # for each speaker, the samples of each segment


@dataclass(frozen=True)
class TimingJob:
    """Each job's system is timed at the point of its grid that cross-validation chose for that job."""

    jobs: dict[str, Job]  # by the label of its row
    speakers: Group
    repeats: int


@dataclass(frozen=True)
class Times:
    hardware: str
    speakers: int
    audio_seconds: int
    seconds: dict[str, dict[str, list[float]]]  # by label and step, for each repeat

    def of(self, label: str, step: str = "total") -> np.ndarray:
        steps = self.seconds[label]
        return np.sum(list(steps.values()), axis=0) if step == "total" else np.array(steps[step])


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{name[1] if name else platform.machine()}, {os.cpu_count()} cores, {platform.system()}"


def _seconds(step: Callable[[], object]) -> float:
    start, runs = perf_counter(), 0
    while not runs or perf_counter() - start < _LEAST_SECONDS:
        step()
        runs += 1
    return (perf_counter() - start) / runs


class _Extraction:
    """One input, from audio that is already decoded at its own rate."""

    def __init__(self, described: SystemInput, train: Signals, test: Signals, rate: int) -> None:
        self.described, self.rate = described, described.front_end.rate
        self.train, self.test = ([[resample(x, rate, self.rate) for x in take] for take in s] for s in (train, test))
        self.trained_on, self.tested_on = self.run()

    def _frames(self, signal: np.ndarray) -> np.ndarray:
        return self.described.frames(Sound(signal, self.rate))

    def run(self) -> tuple[list[Items], Items]:
        trained_on = [[self.described.training_item(self._frames(x), 0) for x in take] for take in self.train]
        return trained_on, [self.described.item(self._frames(x)) for take in self.test for x in take]


class _Bench:
    """One system on its extracted inputs. Setting it up also warms it up."""

    def __init__(self, system: System, extracted: dict[SystemInput, _Extraction], speakers: int) -> None:
        self.system, self.extracted = system, extracted
        self.speech = [model.TrainingSpeech(partial(self._trained_on, speaker)) for speaker in range(speakers)]
        self.state = self.training()
        self.scoring()

    def _trained_on(self, speaker: int, described: SystemInput) -> Items:
        return self.extracted[described].trained_on[speaker]

    def training(self) -> Arrays:
        return model.fit(self.system, self.speech)

    def scoring(self) -> np.ndarray:
        return model.scorer(self.system, self.state)(lambda described: self.extracted[described].tested_on)


def time_systems(systems: dict[str, System], corpus: Corpus, speakers: Group, repeats: int) -> Times:
    """The systems are taken in turn within each repeat, so that a slow moment of the machine hits them alike."""

    def decoded(role: str) -> Signals:
        return each(lambda speaker: list(corpus.speakers[speaker].takes[role].segments()), speakers)

    train, test = decoded(TRAIN), decoded(TEST)
    inputs = dict.fromkeys(described for system in systems.values() for described in system.inputs)
    seconds: dict[str, dict[str, list[float]]] = {label: {step: [] for step in STEPS} for label in systems}
    with single_threaded():
        extracted = {described: _Extraction(described, train, test, corpus.rate) for described in inputs}
        benches = {label: _Bench(system, extracted, len(speakers)) for label, system in systems.items()}
        for _ in range(repeats):
            extraction = {described: _seconds(extracted[described].run) for described in inputs}
            for label, bench in benches.items():
                seconds[label]["extraction"].append(sum(extraction[described] for described in bench.system.inputs))
                seconds[label]["training"].append(_seconds(bench.training))
                seconds[label]["scoring"].append(_seconds(bench.scoring))
    length = sum(len(x) for take in train + test for x in take) / corpus.rate
    return Times(hardware(), len(speakers), round(length), seconds)
