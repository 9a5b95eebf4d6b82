"""`repro` and `stage`: the pipeline under DVC.

The stages' own code is imported only once one is to run here. A stage that is handed over needs none of it, and
`dvc exp run` begins by stashing uncommitted changes for a moment.
"""

import os
import sys
from argparse import Namespace
from contextlib import ExitStack
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING

from twinvoice.cli.hosting import HOST, hand_over, host
from twinvoice.cli.status import exit_status

if TYPE_CHECKING:
    from twinvoice.cli.study import Stages

# In the order in which the stages need them.
_LIBRARIES = (
    *("numpy", "numba", "omegaconf", "numba.np.linalg", "scipy.linalg", "sklearn.base", "sklearn.svm"),
    *("scipy.signal", "matplotlib.figure", "matplotlib.backends.backend_pdf", "jinja2"),
)


class Runner(ExitStack):
    """Runs the stages that are handed over, and turns a failure into a message and an exit status."""

    @cached_property
    def stages(self) -> "Stages":
        from twinvoice.cli.study import Stages

        return self.enter_context(Stages())

    def _run(self, step: str, name: str) -> int:
        if step == "corpus":
            self.stages.begin_check()
        return self.stages.run(step, name)

    def __call__(self, words: list[str]) -> int:
        status = exit_status(lambda: self._run(*words))
        sys.stdout.flush()
        return status


def stage(arguments: Namespace) -> int:
    words = [arguments.step, arguments.task or arguments.step]
    if address := os.environ.get(HOST):
        return hand_over(address, words)
    with Runner() as runner:
        return runner.stages.run(*words)


def repro(arguments: Namespace) -> int:
    """The built-in voices rerun only what changed. Any other corpus is always recomputed from its audio."""
    command = [sys.executable, "-m", "dvc", "exp", "run"]
    command += ["-S", f"corpus.name='{arguments.corpus}'", "-S", f"study={arguments.study}"]
    if arguments.corpus != "builtin":
        command.append("--force")
    with Runner() as runner:
        status = host(command, runner, [partial(import_module, name) for name in _LIBRARIES])
        return status or runner.stages.compare_with_published() or runner.stages.run("ending", "ending")
