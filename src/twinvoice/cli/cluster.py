"""Points as submitit jobs, on Slurm or on this machine, with the settings of Hydra's submitit launcher.

That launcher submits one array however long, stops at the first job that dies, and on a cluster with no
accounting waits for such a job for ever. So the jobs are submitted and watched from here.
"""

import io
import logging
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING

from twinvoice.cli import turns
from twinvoice.errors import TwinvoiceError
from twinvoice.schema import Section
from twinvoice.studies.experiment import Point

if TYPE_CHECKING:
    from submitit import Job

_USUAL_ARRAY_SIZE = 1001
_LONGEST_PAUSE = 30.0  # seconds between two questions to the scheduler
_FILE_DELAY = 5.0  # seconds for another node's last files to show here


def _job(folder: Path, environment: dict[str, str]) -> None:
    os.environ.update(environment)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # submitit ignores it, and so would outlive scancel
    logging.getLogger("twinvoice").addHandler(logging.NullHandler())
    turns.run_from(folder)


def _ask(*command: str) -> str | None:
    """What a command of Slurm's prints, or None if it fails."""
    if not shutil.which(command[0]):
        return None
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return None if done.returncode else done.stdout


def _longest_array() -> int:
    limits = re.findall(r"(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)", _ask("scontrol", "show", "config") or "")
    return max(1, min(map(int, limits), default=_USUAL_ARRAY_SIZE))


def _is_queued(array: str) -> bool:
    """A scheduler that does not answer may still be running it."""
    listed = _ask("squeue", "--all", "--noheader", "--format=%F", f"--user={os.getuid()}")
    return listed is None or array in listed.split()


def _wait(array: str, points: Sequence[Point], meanwhile: Callable[[], None]) -> None:
    """Until every point is over, or a little after the array has left the queue."""
    start = asked = time.monotonic()
    deadline = float("inf")
    while not all(map(turns.is_over, points)) and (now := time.monotonic()) < deadline:
        if now - asked > min(_LONGEST_PAUSE, max(2, (now - start) / 10)):
            asked = now
            if not _is_queued(array):
                deadline = min(deadline, now + _FILE_DELAY)
        time.sleep(0.5)
        meanwhile()


@dataclass(frozen=True)
class Submitit:
    cluster: str  # slurm or local
    options: Section  # hydra.launcher
    environment: dict[str, str]  # hydra.job.env_set

    def _submit(self, points: Sequence[Point]) -> list["Job[None]"]:
        import submitit
        from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf

        options = {key: value for key, value in self.options.items() if key != "_target_"}
        folder = str(options.pop("submitit_folder"))
        options.pop("max_num_timeout", None)  # a point has no checkpoint to go on from
        general = [key.name for key in fields(BaseQueueConf)]
        executor = submitit.AutoExecutor(folder, cluster=self.cluster)
        executor.update_parameters(**{k if k in general else f"{self.cluster}_{k}": v for k, v in options.items()})
        folders = [point.folder.resolve() for point in points]
        try:
            with redirect_stderr(io.StringIO()):  # submitit would print the refusal as well as raise it
                return executor.map_array(_job, folders, [self.environment] * len(points))
        except submitit.core.utils.FailedJobError as error:
            raise TwinvoiceError(f"sbatch refused the job: {' '.join(str(error).split())}") from error

    def run_locally(self, points: Sequence[Point]) -> None:
        jobs = self._submit(points)
        while not all(job.done() for job in jobs):
            time.sleep(0.1)

    def run_on_slurm(self, points: Sequence[Point], meanwhile: Callable[[], None]) -> None:
        """One array after another, each as long as the cluster allows. If we are stopped, the array is cancelled."""
        for command in "sbatch", "srun":
            if not shutil.which(command):
                raise TwinvoiceError(f"launcher=slurm needs {command}, which is not on the PATH")
        size = _longest_array()
        for first in range(0, len(points), size):
            some = points[first : first + size]
            array = self._submit(some)[0].job_id.partition("_")[0]
            try:
                _wait(array, some, meanwhile)
            except BaseException:
                _ask("scancel", array)
                raise
