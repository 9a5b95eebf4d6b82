"""Whole processes: what a user waits for."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Comparison, shown
from twinvoice.corpora.synthetic import generate
from twinvoice.locations import PROJECT

TWINVOICE = [sys.executable, "-m", "twinvoice"]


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


def voices(folder: Path, seed: int, roles: tuple[str, ...], speakers: int = 50) -> Path:
    """A manifest of synthetic voices."""
    made = [each for each in generate(folder, speakers=speakers, seconds=60, seed=seed) if each.role in roles]
    lines = [
        "path,speaker,sex,role",
        *(f"{each.path},{each.speaker},{each.sex},{each.role}" for each in made),
    ]
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder / "manifest.csv"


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


def main(seed: int) -> None:
    """In a scratch clone. Cold means nothing compiled and nothing cached; warm is the same command again."""
    with tempfile.TemporaryDirectory() as scratch:
        root, clone = Path(scratch), Path(scratch) / "clone"
        subprocess.run(["git", "clone", "-q", PROJECT, clone], check=True)
        (clone / ".venv").symlink_to(sys.prefix)
        variables = {"TWINVOICE_CACHE": str(root / "cache"), "NUMBA_CACHE_DIR": str(root / "compiled")}
        variables["PYTHONPATH"] = str(clone / "src")
        manifest, model = voices(root / "voices", seed, ("train",), 40), root / "model.npz"
        make = ["make", "--old-file=.venv/.installed", "repro"]

        def timed(command: list, *forget: str) -> str:
            for name in forget:
                shutil.rmtree(root / name, ignore_errors=True)
            return shown(run(command, clone, **variables)[0])

        def row(label: str, *cells: str) -> None:
            print(f"| {' | '.join([label, *cells])} |", flush=True)

        print("\n| Wait | Cold | Compiled, nothing cached | Warm |\n| --- | --- | --- | --- |")
        sweep = [
            "-m",
            "system=twsvm",
            "kernel=linear,poly,rbf",
            "C=" + ",".join(f"{C:.2g}" for C in np.geomspace(1e-4, 100, 20)),
        ]
        for label, arguments in {
            "`--help`": ["--help"],
            "`check`": ["check"],
            "`enroll`, 40 speakers": ["enroll", manifest, "--out", model],
            "`identify`, one file": ["identify", model, next(manifest.parent.glob("*/*.wav"))],
            "`run`, one point": ["run", "system=twsvm"],
            "`run -m`, 60 points": ["run", *sweep],
        }.items():
            command = [*TWINVOICE, *arguments]
            row(label, timed(command, "cache", "compiled"), timed(command, "cache"), timed(command))
        row("`make repro`", timed(make, "compiled"), "", timed(make))
        settings = clone / "params.yaml"
        settings.write_text(re.sub(r"\bC: [\d.]+", "C: 0.3", settings.read_text(), count=1))
        row("`make repro` after changing C", "", "", timed(make))
        if os.environ.get("TWINVOICE_LIBRISPEECH"):
            settings.write_text((PROJECT / "params.yaml").read_text())
            row("`make repro CORPUS=librispeech50`", "", timed([*make, "CORPUS=librispeech50"]), "")
