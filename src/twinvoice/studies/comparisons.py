"""The paired comparisons that several claims are made of. Each is positive where it favours `ours`."""

from collections.abc import Sequence
from math import log

import numpy as np

from twinvoice.evaluation.claims import Effects
from twinvoice.evaluation.stored_run import NotRunError, StoredRun
from twinvoice.evaluation.timing import Times
from twinvoice.metrics.intervals import Estimate, log_ratio


def gain(ours: str, rivals: Sequence[str], run: StoredRun) -> Effects:
    """In identification, on matched speech."""
    rate = run.identification(run.main(ours))
    return {f"{ours} minus {rival}": rate - run.identification(run.main(rival)) for rival in rivals}


def fewer_errors(metric: str, ours: str, rivals: Sequence[str], run: StoredRun) -> Effects:
    def errors(system: str) -> Estimate:
        return run.verification(run.main(system))[metric]

    return {f"{metric.upper()}, {rival} minus {ours}": errors(rival) - errors(ours) for rival in rivals}


def speed_up(measured: Sequence[Times], ours: str, rivals: Sequence[str], step: str) -> Effects:
    for times in measured:
        if {ours, *rivals} <= times.seconds.keys():
            label = f"{step} time for {times.speakers} speakers"
            return {
                f"{label}, {rival} / {ours}": log_ratio(times.of(rival, step), times.of(ours, step)) for rival in rivals
            }
    raise NotRunError


def ratio_of_means(run: StoredRun, larger: Sequence[float], smaller: Sequence[float]) -> Estimate:
    """From one value for each speaker on either side."""
    means = [run.bootstrap.average(np.array(v, float), np.arange(len(v))) for v in (larger, smaller)]
    logs = [Estimate(log(max(m.value, 1e-12)), np.log(np.maximum(m.replicates, 1e-12)), m.n) for m in means]
    return logs[0] - logs[1]
