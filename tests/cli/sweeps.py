"""What the tests of `twinvoice run` share."""

from tests.helpers import TINY, rows, twinvoice

# A user's own system, which is quick, notes each fit, and can be told to die or to hang.
_PARTS = """
import os, pathlib, signal, subprocess, time
import numpy as np

def bands(signal, rate):
    power = np.abs(np.fft.rfft(signal[: len(signal) // 256 * 256].reshape(-1, 256))) ** 2
    return np.log(power.mean(axis=0)[:16] + 1e-9)

class Nearest:
    def __init__(self, width=8, fate="live"):
        self.width, self.fate = width, fate

    def get_params(self):
        return {"width": self.width, "fate": self.fate}

    def set_params(self, **values):
        vars(self).update(values)

    def fit(self, X, labels):
        here = pathlib.Path(__file__).parent
        with (here / "fits").open("a") as fits:
            print(self.width, self.fate, file=fits)
        if self.fate == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fate == "cancel":
            subprocess.run(["scancel", "{SLURM_ARRAY_JOB_ID}_{SLURM_ARRAY_TASK_ID}".format(**os.environ)])
        while self.fate == "cancel" or (self.fate == "hang" and not (here / "go").exists()):
            time.sleep(0.05)
        self.means = np.array([X[labels == label].mean(axis=0) for label in np.unique(labels)])

    def decision_function(self, X):
        return -((X[:, None] - self.means)[..., : self.width] ** 2).sum(axis=2)
"""
_PARAMS = """
embeddings:
  bands: {kind: function, function: own_parts.bands, rate: 16000}
systems:
  nearest: {kind: estimator, input: bands, estimator: {_target_: own_parts.Nearest, width: 8}}
"""


def own_system(folder):
    """The words that choose it. The folder is written into its code, so no other test has its scores cached."""
    (folder / "own").mkdir()
    (folder / "own/own_parts.py").write_text(f"# {folder}\n{_PARTS}")
    (folder / "own/mine.yaml").write_text(_PARAMS)
    return ["--params", "own/mine.yaml", "system=nearest"]


def fits(folder):
    """The settings that were fitted since the last call."""
    notes = folder / "own/fits"
    lines = set(notes.read_text().splitlines()) if notes.exists() else set()
    notes.unlink(missing_ok=True)
    return lines


def sweep(folder, *words, expect=0):
    done = twinvoice("run", *TINY, *words, f"hydra.sweep.dir={folder}", cwd=folder.parent, expect=expect)
    return rows(folder / "sweep.csv"), done
