"""Measurements that are not scores: times, and how much a transform depends on a shift."""

import os
import platform
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Annotated, Any

import numpy as np

from twinvoice.corpora.audio import resample
from twinvoice.corpora.manifest import TRAIN
from twinvoice.corpora.segmentation import Corpus
from twinvoice.parallel import each, single_threaded
from twinvoice.schema import Range
from twinvoice.systems.recipes import Recipe, vary
from twinvoice.systems.system import Enrolee, Items, Source, System

STEPS = ("extraction", "training", "scoring")
_SHIFTS = 16
_EXCERPTS = 8
_LEAST_SECONDS = 0.02  # a step faster than this is run several times for each measurement


@dataclass(frozen=True)
class Timing:
    speakers: Annotated[int, Range(2, 100_000)]
    repeats: Annotated[int, Range(2, 1000)]


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {platform.system()}"


def _seconds(step: Callable[[], Any]) -> float:
    start, runs = perf_counter(), 0
    while not runs or perf_counter() - start < _LEAST_SECONDS:
        step()
        runs += 1
    return (perf_counter() - start) / runs


class _Bench:
    """One system on audio that is already decoded at its own rate. Setting it up also warms it up."""

    def __init__(self, recipe: Recipe, rate: int, audio: list[list[list[np.ndarray]]], shared: dict) -> None:
        self.system = System(recipe, rate)
        self.source = source = self.system.chains[0].source
        if source not in shared:
            own = source.front_end.rate
            signals = [[[resample(x, rate, own) for x in take] for take in takes] for takes in audio]
            shared[source] = signals, self._extract(signals)
        self.signals, (self.trained_on, self.tested_on) = shared[source]
        self.state = self.training()
        self.scoring()

    def _extract(self, signals: list[list[list[np.ndarray]]]) -> tuple[list[Items], Items]:
        source = self.source
        return (
            [[source.training_item(source.front_end(x), 0) for x in train] for train, _ in signals],
            [source.item(source.front_end(x)) for _, test in signals for x in test],
        )

    def extraction(self) -> Any:
        return self._extract(self.signals)

    def training(self) -> Any:
        return self.system.fit([Enrolee(lambda _, items=items: items) for items in self.trained_on])  # type: ignore[misc]

    def scoring(self) -> Any:
        return self.system.scorer(self.state)(lambda _: self.tested_on)


def time_systems(recipes: dict[str, Recipe], corpus: Corpus, speakers: Sequence[int], repeats: int) -> dict[str, Any]:
    """Seconds on one thread for each step, with the systems taken in turn within each repeat."""
    roles = (TRAIN, "test")
    audio = each(lambda s: [list(corpus.speakers[s].takes[role].segments()) for role in roles], speakers)
    if "twsvm" in recipes:
        recipes = recipes | {f"{name}_osqp": vary(recipes[name], {"solver": "osqp"}) for name in ("twsvm", "svm")}
    seconds: dict[str, dict[str, list[float]]] = {name: {step: [] for step in STEPS} for name in recipes}
    with single_threaded():
        shared: dict = {}
        benches = {name: _Bench(recipe, corpus.rate, audio, shared) for name, recipe in recipes.items()}
        for _ in range(repeats):
            extracted: dict[Source, float] = {}
            for name, bench in benches.items():
                if bench.source not in extracted:
                    extracted[bench.source] = _seconds(bench.extraction)
                measured = extracted[bench.source], _seconds(bench.training), _seconds(bench.scoring)
                for step, value in zip(STEPS, measured, strict=True):
                    seconds[name][step].append(value)
    length = sum(len(x) for takes in audio for take in takes for x in take) / corpus.rate
    return {
        "hardware": hardware(),
        "speakers": len(speakers),
        "audio_seconds": round(length),
        "seconds": seconds,
    }


def shift_variation(front_ends: dict[str, Any], corpus: Corpus) -> dict[str, list[float]]:
    """For each transform and speaker, how much sub-band energy varies as training speech is delayed.

    Tapered excerpts of one frame are moved through the period of the coarsest level. The figure is the
    standard deviation of a level's energy over its mean, averaged over levels and excerpts.
    """

    def variation(front_end: Any, signal: np.ndarray) -> float:
        signal, length, period = (
            resample(signal, corpus.rate, front_end.rate),
            front_end.frame,
            1 << front_end.levels,
        )
        starts = np.linspace(0, len(signal) - length, _EXCERPTS).astype(int)
        excerpts = np.array([signal[start : start + length] * np.hanning(length) for start in starts])
        margin = 16 * period  # silence between excerpts, longer than the filters reach
        energies = []
        for shift in np.arange(_SHIFTS) * (period // _SHIFTS + 1) % period:
            placed = np.pad(excerpts, ((0, 0), (margin + shift, margin - shift + -length % period)))
            bands = front_end.sub_bands(placed.ravel())
            energies.append([np.sum(np.abs(band.reshape(_EXCERPTS, -1)) ** 2, axis=1) for band in bands])
        return float(np.mean(np.std(energies, axis=0) / np.maximum(np.mean(energies, axis=0), 1e-30)))

    def measure(speaker: Any) -> list[float]:
        signal = next(speaker.takes[TRAIN].segments())
        return [variation(front_end, signal) for front_end in front_ends.values()]

    return dict(zip(front_ends, np.transpose(each(measure, corpus.speakers)).tolist(), strict=True))
