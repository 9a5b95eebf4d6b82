"""Time, memory and accuracy from 50 to 1,000 synthetic speakers. Writes docs/scaling.png."""

import csv
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.harness import shown
from benchmarks.waits import TWINVOICE, run, voices
from twinvoice.locations import PROJECT
from twinvoice.metrics.detection import Trials, equal_error_rate
from twinvoice.metrics.intervals import Bootstrap
from twinvoice.reporting.style import panels, series, styled
from twinvoice.systems.vector_back_ends import TwinSvm

SIZES = (50, 250, 1000)
# Fixed widths, so that a run is three folds and one final model at every size.
RUNS = {
    "twsvm": ["system=twsvm", "gamma=1"],
    "twsvm, reduced basis": ["system=twsvm", "gamma=1", "max_basis={basis}"],
    "svm": ["system=svm", "gamma=1"],
    "svm_frames": ["system=svm_frames"],
    "gmm": ["system=gmm"],
    "dtcwt_rvm": ["system=dtcwt_rvm", "kernel=linear"],
    "dtcwt_rvm, reduced basis": ["system=dtcwt_rvm", "kernel=linear", "max_basis={basis}"],
    "best": ["system=best"],
}
_EXTRACT = """
import sys, pathlib
from twinvoice.corpora.layouts import find_recordings
from twinvoice.corpora.prepare import verify
from twinvoice.corpora.segmentation import Segmentation, segment
from twinvoice.systems.settings import Settings
from twinvoice.systems.store import FeatureStore
manifest = pathlib.Path(sys.argv[1])
corpus = segment(verify(find_recordings(manifest)), Segmentation())
mfcc = Settings.load().catalogue.input("mfcc").at_rate(corpus.rate)
FeatureStore(corpus, 3).export(manifest.with_name("mfcc.npz"), [mfcc], ["train", "matched"])
"""


def _one_size(speakers: int, seed: int) -> dict[str, tuple[float, float, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        manifest = voices(root / "voices", seed, ("train", "test"), speakers)
        measured = {"MFCC extraction alone": (*run([sys.executable, "-c", _EXTRACT, manifest], root)[:2], "")}
        for number, (name, words) in enumerate(RUNS.items()):
            words = [word.format(basis=speakers) for word in words]
            command = [
                *TWINVOICE,
                "run",
                *words,
                "segments.test_count=5",
                "corpus.name=synthetic",
                f"corpus.path={manifest}",
                f"hydra.run.dir={number}",
            ]
            seconds, gigabytes, _ = run(command, root, TWINVOICE_CACHE=str(root / "cache"))
            with (root / str(number) / "sweep.csv").open() as file:
                measured[name] = (
                    seconds,
                    gigabytes,
                    f", {float(next(csv.DictReader(file))['test_identification']):.1f}%",
                )
            print(speakers, name, measured[name], file=sys.stderr, flush=True)
    return measured


def _plot(measured: list[dict]) -> None:
    with styled():
        figure, both = panels("Whole runs on synthetic voices", 2, height=3.8, width=8)
        for number, name in enumerate(name for name in measured[0] if "reduced" not in name):
            for column, axes in enumerate(both):
                axes.plot(SIZES, [size[name][column] for size in measured], label=name, **series(number))
        both[0].set(yscale="log", ylabel="Seconds")
        both[0].yaxis.set_major_formatter("{x:g}")
        both[1].set(ylim=(0, None), ylabel="Peak memory, GB")
        for axes in both:
            axes.set(xscale="log", xlabel="Speakers")
            axes.minorticks_off()
            axes.set_xticks(SIZES, list(map(str, SIZES)))
        figure.legend(*both[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
        figure.savefig(PROJECT / "docs" / "scaling.png", dpi=110)


def _ten_million_trials(seed: int) -> None:
    rng, speakers = np.random.default_rng(seed), np.arange(1000)
    centres = rng.normal(size=(1000, 24)) * 0.7
    train, test = (centres.repeat(n, axis=0) + 0.5 * rng.normal(size=(1000 * n, 24)) for n in (6, 10))
    state = TwinSvm().fit(train, speakers.repeat(6))
    start = time.perf_counter()
    trials = Trials(TwinSvm().score(state, test), speakers.repeat(10), speakers)
    scored = time.perf_counter()
    equal_error_rate(*trials.split()), trials.correct
    measured = time.perf_counter()
    Bootstrap(1000).detection(trials)
    print(
        f"Ten million Twin SVM trials: scored in {shown(scored - start)}, EER and identification in "
        f"{shown(measured - scored)}, bootstrap intervals in {shown(time.perf_counter() - measured)}."
    )


def _long_files(seed: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        with voices(root / "voices", seed, ("train",), 2).open() as file:
            rows = list(csv.DictReader(file))
        for minutes in 10, 60:
            for speaker in {row["speaker"] for row in rows}:
                samples = np.concatenate(
                    [soundfile.read(row["path"], dtype="int16")[0] for row in rows if row["speaker"] == speaker]
                )
                (root / "long" / speaker).mkdir(parents=True, exist_ok=True)
                soundfile.write(root / "long" / speaker / "all.wav", np.resize(samples, minutes * 60 * 16000), 16000)
            seconds, gigabytes, _ = run([*TWINVOICE, "enroll", "long", "--out", "model.npz"], root)
            print(f"Enrolling two files of {minutes} minutes: {shown(seconds)}, {gigabytes:.2f} GB.")


def main(seed: int) -> None:
    measured = [_one_size(speakers, seed) for speakers in SIZES]
    print("\n| Run | " + " | ".join(f"{speakers} speakers" for speakers in SIZES) + " |\n" + "| --- " * 4 + "|")
    for name in measured[0]:
        cells = (
            f"{seconds:.0f} s, {gigabytes:.2f} GB{rate}"
            for seconds, gigabytes, rate in (size[name] for size in measured)
        )
        print(f"| {name} | {' | '.join(cells)} |")
    _plot(measured)
    _long_files(seed)
    _ten_million_trials(seed)
