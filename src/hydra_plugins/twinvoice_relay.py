"""The launcher that a sweeper plugin is given. Hydra takes a plugin only from the package `hydra_plugins`."""

from collections.abc import Sequence

from hydra.core.utils import JobReturn, JobStatus
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class Relay(Launcher):
    """Hands each batch, whole, to the task function, which returns a score for each of its points."""

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self._score = task_function

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> Sequence[JobReturn]:
        returns = [JobReturn(overrides=words, status=JobStatus.COMPLETED) for words in job_overrides]
        for returned, score in zip(returns, self._score(job_overrides), strict=True):
            returned.return_value = score
        return returns
