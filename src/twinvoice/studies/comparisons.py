"""The paired comparisons that several claims are made of. Each is positive where it favours `ours`."""

from collections.abc import Mapping
from math import log

import numpy as np

from twinvoice.evaluation.claims import Effect, Wording
from twinvoice.evaluation.stored_run import NotRunError, StoredRun
from twinvoice.metrics.intervals import Estimate, log_ratio

Published = Mapping[str, float | None]  # the paper's figure for each system that is compared, ours among them


def _gap(published: Published, first: str, second: str) -> float | None:
    a, b = published[first], published[second]
    return None if a is None or b is None else round((a - b) / 100, 10)


def _wording(sentence: str, figures: Mapping[str, Estimate], published: Published, first: str, second: str) -> Wording:
    theirs = [figure for figure in (published[first], published[second]) if figure is not None]
    values = (figures[first].value, figures[second].value)
    return Wording(sentence, (first, second), values, theirs if len(theirs) == 2 else ())


def _rival(gap: str, published: Published) -> str:
    """Of several rivals, a verdict shows the one that is least favourable to the claim."""
    return f"the strongest rival, {gap}," if len(published) > 2 else gap


def gain(ours: str, published: Published, run: StoredRun) -> list[Effect]:
    """In identification, on matched speech."""
    rates = {system: run.identification(run.main(system)) for system in published}
    sentence = "{A} identifies {a} and " + _rival("{B}", published) + " {b}"
    return [
        Effect(
            f"{ours} minus {rival}",
            rates[ours] - rates[rival],
            _gap(published, ours, rival),
            _wording(sentence, rates, published, ours, rival),
        )
        for rival in published
        if rival != ours
    ]


def fewer_errors(metric: str, ours: str, published: Published, run: StoredRun) -> list[Effect]:
    errors: dict[str, Estimate] = {system: run.error_rates(run.main(system))[metric] for system in published}
    sentence = "the {" + metric + "} of " + _rival("{A}", published) + " is {a} and that of {B} {b}"
    return [
        Effect(
            f"{metric.upper()}, {rival} minus {ours}",
            errors[rival] - errors[ours],
            _gap(published, rival, ours),
            _wording(sentence, errors, published, rival, ours),
        )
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
    task = f"on average for {times.speakers} speakers" + ("" if step == "total" else f"' {step}")
    sentence = _rival("{A}", published) + " takes {a} ms " + task + " and {B} {b} ms"
    effects = []
    for rival, seconds in published.items():
        if rival != ours:
            paper = log(seconds / own) if seconds and (own := published[ours]) else None
            ratio = log_ratio(timed[rival].of(step), timed[ours].of(step))
            # Geometric means, since their ratio is the effect.
            means = [1000 * float(np.exp(np.log(timed[system].of(step)).mean())) for system in (rival, ours)]
            comparison = f"{step} time for {times.speakers} speakers, {rival} / {ours}"
            effects.append(Effect(comparison, ratio, paper, Wording(sentence, (rival, ours), means)))
    return effects
