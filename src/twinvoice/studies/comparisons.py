"""The paired comparisons that several claims are made of. Each is positive where it favours `ours`."""

from collections.abc import Mapping
from math import log

from twinvoice.evaluation.claims import Effect
from twinvoice.evaluation.stored_run import NotRunError, StoredRun
from twinvoice.metrics.intervals import Estimate, log_ratio

Published = Mapping[str, float | None]  # the paper's figure for each system that is compared, ours among them


def _gap(published: Published, first: str, second: str) -> float | None:
    a, b = published[first], published[second]
    return None if a is None or b is None else round((a - b) / 100, 10)


def gain(ours: str, published: Published, run: StoredRun) -> list[Effect]:
    """In identification, on matched speech."""
    rate, rivals = run.identification(run.main(ours)), [system for system in published if system != ours]
    return [
        Effect(f"{ours} minus {rival}", rate - run.identification(run.main(rival)), _gap(published, ours, rival))
        for rival in rivals
    ]


def fewer_errors(metric: str, ours: str, published: Published, run: StoredRun) -> list[Effect]:
    errors: dict[str, Estimate] = {system: run.error_rates(run.main(system))[metric] for system in published}
    return [
        Effect(f"{metric.upper()}, {rival} minus {ours}", errors[rival] - errors[ours], _gap(published, rival, ours))
        for rival in published
        if rival != ours
    ]


def speed_up(study: str, speakers: int, step: str, ours: str, published: Published, run: StoredRun) -> list[Effect]:
    """At the paper's number of `speakers`, or the nearest above it. A time on fewer speakers decides nothing."""
    for times in sorted(run.times(study), key=lambda times: times.speakers):
        timed = times.under(run.reading)
        if times.speakers >= speakers and published.keys() <= timed.keys() and step in timed[ours].steps:
            break
    else:
        raise NotRunError(study)
    effects = []
    for rival, seconds in published.items():
        if rival != ours:
            paper = log(seconds / own) if seconds and (own := published[ours]) else None
            ratio = log_ratio(timed[rival].of(step), timed[ours].of(step))
            effects.append(Effect(f"{step} time for {times.speakers} speakers, {rival} / {ours}", ratio, paper))
    return effects
