import csv
import multiprocessing.forkserver
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import soundfile

from twinvoice.cli.main import main
from twinvoice.locations import PROJECT

TINY = [
    *("corpus.name=builtin", "study=core", "corpus.builtin.speakers=6", "corpus.builtin.seconds=24"),
    *("segments.train_seconds=4", "segments.test_seconds=3", "segments.test_count=4", "timing.repeats=2"),
    "timing.speakers=3",
]

_SLOW_IMPORTS = [
    *("twinvoice.cli.sweep", "twinvoice.cli.review", "twinvoice.reporting.figures", "pytest"),
    *("tests.helpers", "tests.warm_start"),
]
_COPIES = multiprocessing.get_context("forkserver")


def importable(project):
    """A PYTHONPATH with the source of `project`, and these helpers."""
    return os.pathsep.join([str(project / "src"), str(PROJECT)])


def in_a_new_interpreter(*words, cwd=None, expect=None, **variables):
    """The command as a user starts it. Variables that Python reads as it starts need this."""
    command = [sys.executable, "-m", "twinvoice", *map(str, words)]
    done = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, check=False)
    assert expect in (None, done.returncode), done.stdout + done.stderr
    return done


def _as_the_command(words, cwd, environment, outputs):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for stream, path in zip((1, 2), outputs, strict=True):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
    sys.exit(main(words))


def twinvoice(*words, cwd=None, expect=None):
    """The command in a process of its own, which has the slow imports behind it."""
    _COPIES.set_forkserver_preload(_SLOW_IMPORTS)
    with mock.patch.dict(os.environ, PYTHONPATH=importable(PROJECT)):
        multiprocessing.forkserver.ensure_running()
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [Path(scratch, name) for name in ("stdout", "stderr")]
        arguments = list(map(str, words)), cwd or Path.cwd(), dict(os.environ), outputs
        process = _COPIES.Process(target=_as_the_command, args=arguments)
        process.start()
        process.join()
        done = subprocess.CompletedProcess(words, process.exitcode, *(path.read_text() for path in outputs))
    assert expect in (None, done.returncode), done.stdout + done.stderr
    return done


def one_line_error(done, *parts):
    assert done.returncode == 2, done.stdout + done.stderr
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert all(str(part) in done.stderr for part in parts), done.stderr


def stopped(done, *parts):
    """As `one_line_error`, for a command that may have shown its progress first."""
    *_, last = done.stderr.splitlines() or [""]
    assert done.returncode == 2 and "Traceback" not in done.stderr, done.stdout + done.stderr
    assert last.startswith("twinvoice: ") and all(str(part) in last for part in parts), done.stderr


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def noise(seconds, seed=0, rate=16000):
    return np.random.default_rng(seed).normal(0, 0.1, round(seconds * rate)).astype(np.float32)


def write(path, samples, rate=16000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def example(language):
    """The one block of this language in the page on a user's own methods."""
    page = (PROJECT / "docs" / "own-methods.md").read_text(encoding="utf-8")
    (block,) = re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)
    return block


def copy_project(root, *more):
    """The source and the settings. Compiled kernels come along, with the times that keep them valid."""
    for name in "src", "conf", "params.yaml", "constraints.txt", *more:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (PROJECT / name).is_dir() else shutil.copy2)(PROJECT / name, root / name)
    return root
