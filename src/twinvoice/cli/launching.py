"""Run points with the chosen launcher, until each has finished, failed or died."""

import logging
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from omegaconf import DictConfig
from tqdm import tqdm

from twinvoice.cli import turns
from twinvoice.cli.cluster import Submitit
from twinvoice.cli.composition import Composed, Request, plain_section
from twinvoice.cli.overrides import literal
from twinvoice.cli.processes import CAN_FORK, apart, in_copies
from twinvoice.errors import TwinvoiceError
from twinvoice.parallel import core_count
from twinvoice.studies.experiment import Point

_SUBMITIT = "hydra_plugins.hydra_submitit_launcher.submitit_launcher."
_CLUSTERS = {f"{_SUBMITIT}SlurmLauncher": "slurm", f"{_SUBMITIT}LocalLauncher": "local"}


def _take_turns(points: Sequence[Point]) -> None:
    for point in filter(turns.claim, points):
        point.run()
        turns.release(point)


def _run_here(environment: dict[str, str], points: Sequence[Point]) -> None:
    """The first point loads the features. Where it is safe to fork, copies of this process then share the rest."""
    os.environ.update(environment)
    _take_turns(points[:1])
    workers = min(core_count(), len(points) // 2)
    if workers > 1 and CAN_FORK:
        os.environ["TWINVOICE_THREADS"] = "1"
        in_copies(partial(_take_turns, points), workers)
    else:
        _take_turns(points)


def _hydra_job(_: DictConfig) -> float:
    """A point as a Hydra job, wherever a launcher puts it."""
    logging.getLogger("twinvoice").handlers = [logging.NullHandler()]  # the sweep has described the corpus
    return turns.run_from(Path(HydraConfig.get().runtime.output_dir)).score


def _run_with_hydra(request: Request, folder: Path, points: Sequence[Point]) -> None:
    composed = request.compose()
    composed.config.hydra.sweep.dir = str(folder)
    launcher = Plugins.instance().instantiate_launcher(composed.context, _hydra_job, composed.config)
    shared = [word for word in request.hydra_words if not word.lstrip("+").startswith("hydra")]
    shared += [f"hydra.sweep.dir={literal(str(folder))}", "hydra.job.chdir=false"]

    def words(point: Point) -> list[str]:
        values = {"system": point.system} | point.short_keys
        own = [f"++{key}={literal(value)}" for key, value in values.items()]
        return [*shared, *own, f"hydra.sweep.subdir={literal(str(point.folder.resolve()))}"]

    launcher.launch([words(point) for point in points], initial_job_idx=0)


class _Progress:
    """A bar of points. It starts with the first that is over, since that one has a bar of its own for features."""

    def __init__(self, points: Sequence[Point]) -> None:
        self._left, self._total = list(points), len(points)
        self._bar: tqdm | None = None

    def update(self) -> None:
        self._left = [point for point in self._left if not turns.is_over(point)]
        done = self._total - len(self._left)
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif done and self._left:
            pause = 0.2 if sys.stderr.isatty() else 15
            self._bar = tqdm(desc="points", total=self._total, initial=done, delay=2, mininterval=pause)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _until_over(
    run: Callable[[Sequence[Point]], None], points: Sequence[Point], meanwhile: Callable[[], None], *, fragile: bool
) -> None:
    """Start `run` again after each death. If it is `fragile`, one death ends the points beside it too."""
    while points:
        complaint = None
        try:
            apart(partial(run, points), meanwhile)
        except TwinvoiceError as error:
            complaint = error
        waiting, dead = list(filter(turns.is_waiting, points)), list(filter(turns.is_running, points))
        if len(waiting) == len(points):
            raise TwinvoiceError(f"the launcher started no point: {complaint or 'its process died'}")
        for point in dead:
            if fragile and len(dead) > 1:  # only by itself can it show whether it was the cause
                turns.enqueue(point)
                _until_over(run, [point], meanwhile, fragile=False)
            else:
                turns.give_up(point)
        points = waiting


def _wants_hydra_jobs(hydra: DictConfig) -> bool:
    choices = hydra.runtime.choices
    return bool(choices["launcher"] or choices["hydra/launcher"] != "basic" or hydra.callbacks or hydra.output_subdir)


def launch(composed: Composed, folder: Path, points: Sequence[Point]) -> None:
    """The points must have been enqueued."""
    hydra = composed.config.hydra
    environment = {key: str(value) for key, value in plain_section(hydra.job.env_set, resolve=True).items()}
    with closing(_Progress(points)) as progress:
        meanwhile = progress.update
        if cluster := _CLUSTERS.get(hydra.launcher["_target_"]):
            submitit = Submitit(cluster, plain_section(hydra.launcher, resolve=True), environment)
            if cluster == "slurm":
                submitit.run_on_slurm(points, meanwhile)
            else:
                apart(partial(submitit.run_locally, points), meanwhile)
        elif _wants_hydra_jobs(hydra):
            _until_over(partial(_run_with_hydra, composed.request, folder), points, meanwhile, fragile=True)
        else:
            _until_over(partial(_run_here, environment), points, meanwhile, fragile=False)
    for point in points:
        if not turns.is_over(point):
            turns.give_up(point)
