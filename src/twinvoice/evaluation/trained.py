"""The archive that carries what a `train_*` stage learned to its `score_*` stage."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from twinvoice.evaluation.execution import Trained
from twinvoice.evaluation.job import Job
from twinvoice.metrics.detection import Trials
from twinvoice.storage import Archive, Arrays, nest, unnest, write_archive


def _to_arrays(trained: Trained, with_state: bool) -> Arrays:
    arrays = {"settings": np.array(json.dumps([trained.choice, trained.thresholds, len(trained.groups)]))}
    if with_state:
        arrays |= nest("state", trained.state)
    if trained.validation:
        arrays |= nest("validation", vars(trained.validation))
    for number, group in enumerate(trained.groups):
        arrays |= nest(f"group{number}", _to_arrays(group, with_state))
    return arrays


def _from_arrays(arrays: Arrays) -> Trained:
    choice, thresholds, count = json.loads(str(arrays["settings"]))
    validation = unnest("validation", arrays)
    groups = tuple(_from_arrays(unnest(f"group{number}", arrays)) for number in range(count))
    return Trained(choice, thresholds, unnest("state", arrays), Trials(**validation) if validation else None, groups)


def save_trained(path: Path, results: Iterable[tuple[Job, Trained]]) -> None:
    """A user's estimator could only be stored as a pickle, so it is left out, and fitted again for scoring."""

    def members() -> Iterator[tuple[str, np.ndarray]]:
        for job, trained in results:
            yield from nest(job.name, _to_arrays(trained, not job.description.names_code)).items()

    write_archive(path, "trained", {}, members())


def load_trained(archive: Archive, job: Job) -> Trained:
    return _from_arrays(archive.arrays(f"{job.name}/"))
