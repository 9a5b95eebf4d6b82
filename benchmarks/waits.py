"""Whole processes: what a user waits for."""

import compileall
import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.harness import Comparison, shown
from twinvoice.corpora import librispeech, speechocean
from twinvoice.corpora.manifest import Recording
from twinvoice.corpora.named import NamedCorpus
from twinvoice.corpora.synthetic import generate
from twinvoice.locations import PROJECT

TWINVOICE = [sys.executable, "-m", "twinvoice"]
REPRO = ["make", "--old-file=.venv/.installed", "repro"]
FIRST_RELEASE = "236500c"
_NEW_CS = 0.3, 1, 3


def run(command: list, folder: Path, **variables: str) -> tuple[float, float, str]:
    """Seconds, peak resident gigabytes and standard output."""
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"} | variables
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, env=environment, stdout=out, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        out.seek(0), errors.seek(0)
        if status:
            raise RuntimeError(f"{command} failed:\n{errors.read()[-2000:]}")
        return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, out.read()


def _write_manifest(path: Path, recordings: Iterable[Recording]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = ((each.path, each.speaker, each.sex, each.role) for each in recordings)
        csv.writer(file).writerows([("path", "speaker", "sex", "role"), *rows])
    return path


def voices(folder: Path, seed: int, roles: tuple[str, ...], speakers: int = 50) -> Path:
    """A manifest of synthetic voices."""
    made = generate(folder, speakers=speakers, seconds=60, seed=seed)
    return _write_manifest(folder / "manifest.csv", (each for each in made if each.role in roles))


def whole_process(seed: int) -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        manifest = voices(Path(folder), seed, ("train", "test"))
        script = [sys.executable, "-m", "benchmarks.our_script", manifest]
        run(script, PROJECT)  # both sides are timed with their compiled code cached
        run([sys.executable, "-c", "import librosa.feature as f, numpy; f.mfcc(y=numpy.ones(4096))"], PROJECT)
        ours, _, a = run(script, PROJECT)
        theirs, _, b = run([sys.executable, "-m", "benchmarks.plain_script", manifest], PROJECT)
    a, b = json.loads(a), json.loads(b.splitlines()[-1])
    gap = float(np.mean([a[name] - b[name] for name in a]))
    agreement = f"our ten rates are {gap:+.1f} points from the script's, on average"
    yield Comparison(
        "Table I and dtcwt_rvm",
        "50 voices, from audio",
        "a plain script",
        ours,
        theirs,
        5,
        agreement,
        abs(gap) < 4,
    )


@dataclass
class Checkout:
    """A scratch clone at one commit. It runs its own code on this environment's libraries, with caches of its own."""

    folder: Path
    is_compiled: bool = False

    @classmethod
    def of(cls, commit: str, folder: Path) -> "Checkout":
        clone = folder / "clone"
        subprocess.run(["git", "clone", "-q", PROJECT, clone], check=True)
        subprocess.run(["git", "checkout", "-q", "-B", "timed", commit], cwd=clone, check=True)
        (clone / ".venv").symlink_to(sys.prefix)
        (clone / ".git/info/exclude").write_text("/.venv\n")
        compileall.compile_dir(clone / "src", quiet=1)
        return cls(folder)

    def seconds(self, command: list, *, kernels: str = "kernels", cached: bool = True) -> float:
        """Compiled code is kept in the folder `kernels`. Without `cached`, no features or scores are kept yet."""
        if not cached:
            shutil.rmtree(self.folder / "cache", ignore_errors=True)
        folders = {"TWINVOICE_CACHE": self.folder / "cache", "DVC_SITE_CACHE_DIR": self.folder / "dvc"}
        folders |= {"NUMBA_CACHE_DIR": self.folder / kernels, "PYTHONPATH": self.folder / "clone/src"}
        return run(command, self.folder / "clone", **{name: str(path) for name, path in folders.items()})[0]

    def cold_repro(self) -> float:
        shutil.rmtree(self.folder / "kernels", ignore_errors=True)
        self.is_compiled = True
        return self.seconds(REPRO)

    def compile(self) -> None:
        if not self.is_compiled:
            self.seconds([*TWINVOICE, "tables", "corpus.builtin.speakers=4", "timing.repeats=2"])
            self.is_compiled = True

    def edit_settings(self, pattern: str, replacement: str) -> None:
        path = self.folder / "clone/params.yaml"
        text, count = re.subn(pattern, replacement, path.read_text(), count=1)
        assert count, pattern
        path.write_text(text)

    def restore(self) -> None:
        subprocess.run(["git", "checkout", "-q", "HEAD", "--", "."], cwd=self.folder / "clone", check=True)


@dataclass(frozen=True)
class Wait:
    label: str
    ours: float
    theirs: float | None = None
    target: float | None = None  # the least ratio of theirs to ours
    peer: str = "0.1.0"

    HEADER = "| Wait | Ours | Peer | Peer's | Ratio | Target |\n" + "| --- " * 6 + "|"

    def row(self) -> str:
        if self.theirs is None:
            return f"| {self.label} | {shown(self.ours)} | | | | |"
        ratio, target = self.theirs / self.ours, ""
        if self.target:
            target = f"{self.target:g}x" + ("" if ratio >= self.target else ", **missed**")
        return f"| {self.label} | {shown(self.ours)} | {self.peer} | {shown(self.theirs)} | {ratio:.2f}x | {target} |"


class AbsentError(Exception):
    """These rows need a corpus that is not here."""


def _need(corpus: NamedCorpus) -> None:
    if not os.environ.get(corpus.variable):
        raise AbsentError(f"{corpus.variable} is not set")


def _after_changing_c(*sides: Checkout) -> list[float]:
    """Each side's median over a few changes, made in turn. So short a wait varies by a fifth from run to run."""

    def once(side: Checkout, c: float) -> float:
        side.edit_settings(r"\bC: [\d.]+", f"C: {c}")  # the first in params.yaml is that of `twsvm`
        return side.seconds(REPRO)

    rounds = [[once(side, c) for side in sides] for c in _NEW_CS]
    return [median(times) for times in zip(*rounds, strict=True)]


def _builtin(ours: Checkout, theirs: Checkout, _seed: int) -> Iterator[Wait]:
    """The default run has fewer voices than 0.1.0's, so it is also timed with as many."""
    sides, their_cold = (ours, theirs), theirs.cold_repro()
    yield Wait("`make repro`, cold", ours.cold_repro(), their_cold, 2.5)
    yield Wait("`make repro`, nothing changed", *(side.seconds(REPRO) for side in sides))
    our_change, their_change = _after_changing_c(*sides)
    yield Wait("`make repro` after changing C", our_change, their_change, 2.5)
    larger = Checkout.of("HEAD", ours.folder / "larger")
    larger.edit_settings(r"(builtin: \{speakers:) \d+", r"\1 50")
    yield Wait("`make repro`, cold, with 0.1.0's 50 voices", larger.cold_repro(), their_cold)
    yield Wait("`make repro` after changing C, with 50 voices", _after_changing_c(larger)[0], their_change)


def _librispeech(ours: Checkout, theirs: Checkout, _seed: int) -> Iterator[Wait]:
    _need(librispeech.CORPUS)
    for side in ours, theirs:
        side.compile()
    label, command = "`make repro CORPUS=librispeech50`", [*REPRO, "CORPUS=librispeech50"]
    seconds = ours.seconds(command)
    yield Wait(label, seconds, theirs.seconds(command), 1.3)
    tables = ours.seconds([*TWINVOICE, "tables", "corpus.name=librispeech50"])
    yield Wait(label, seconds, tables, 1 / 1.25, "our `twinvoice tables`")


def _recognition(ours: Checkout, theirs: Checkout, seed: int) -> Iterator[Wait]:
    """Each side enrols its own `best` on the same voices. A first command finds nothing compiled."""
    manifest = voices(ours.folder / "voices", seed, ("train",), 40)
    commands = {
        "`enroll`, 40 speakers": [*TWINVOICE, "enroll", manifest, "--out", "../model.npz"],
        "`identify`, one file": [*TWINVOICE, "identify", "../model.npz", min(manifest.parent.glob("*/*.wav"))],
    }
    for label, command in commands.items():
        own_kernels = f"kernels of {command[len(TWINVOICE)]}"
        for when, target in ("First", 2), ("Later", None):
            seconds = (side.seconds(command, kernels=own_kernels, cached=False) for side in (ours, theirs))
            yield Wait(f"{when} {label}", *seconds, target)


def _speechocean(ours: Checkout, theirs: Checkout, _seed: int) -> Iterator[Wait]:
    """0.1.0 does not know this corpus by name, so it gets the same split and segments through a manifest."""
    _need(corpus := speechocean.CORPUS)
    manifest = _write_manifest(theirs.folder / "speechocean.csv", corpus.recordings())
    segments = [f"segments.{key}={value}" for key, value in asdict(corpus.segmentation).items()]
    command = [*TWINVOICE, "run", "system=dtcwt_rvm_plus"]
    for side in ours, theirs:
        side.compile()
    yield Wait(
        "`run system=dtcwt_rvm_plus`, 240 real speakers",
        ours.seconds([*command, "corpus.name=speechocean"], cached=False),
        theirs.seconds([*command, "corpus.name=real", f"corpus.path={manifest}", *segments], cached=False),
        4,
    )


def _commands(ours: Checkout, _theirs: Checkout, _seed: int) -> Iterator[Wait]:
    ours.compile()
    for words in "--help", "check":
        yield Wait(f"`{words}`", ours.seconds([*TWINVOICE, words]))
    penalties = ",".join(f"{C:.2g}" for C in np.geomspace(1e-4, 100, 20))
    sweeps = {"`run`, one point": [], "`run -m`, 60 points": ["-m", "kernel=linear,poly,rbf", f"C={penalties}"]}
    for label, words in sweeps.items():
        command = [*TWINVOICE, "run", "system=twsvm", *words]
        yield Wait(label, ours.seconds(command, cached=False))
        yield Wait(f"{label}, again", ours.seconds(command))


ROWS = {
    "builtin": _builtin,
    "librispeech": _librispeech,
    "recognition": _recognition,
    "speechocean": _speechocean,
    "commands": _commands,
}


def main(seed: int, rows: Collection[str] = ROWS) -> None:
    """The last commit against the first release. Cold means that nothing is compiled or cached."""
    if subprocess.run(["git", "cat-file", "-e", FIRST_RELEASE], cwd=PROJECT, capture_output=True).returncode:
        sys.exit(f"The waits are timed against commit {FIRST_RELEASE}, which is not in this clone's history.")
    skipped = []
    with tempfile.TemporaryDirectory() as scratch:
        sides = Checkout.of("HEAD", Path(scratch, "ours")), Checkout.of(FIRST_RELEASE, Path(scratch, "theirs"))
        print(f"\n{Wait.HEADER}")
        for name in (name for name in ROWS if name in rows):
            try:
                for wait in ROWS[name](*sides, seed):
                    print(wait.row(), flush=True)
            except AbsentError as reason:
                skipped.append(f"\nSkipped {name}: {reason}.")
            for side in sides:
                side.restore()
    print(*skipped, sep="")
