"""The paired difference of any two systems of a run."""

from collections.abc import Iterator

from twinvoice.evaluation.results import in_words
from twinvoice.evaluation.scores import Scores
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.metrics.intervals import Estimate
from twinvoice.reporting.cells import number, with_interval
from twinvoice.reporting.formats import Table
from twinvoice.reporting.trial_list import has_scores, system_scores

_ERRORS = ("eer", "far", "frr")


def _figures(run: StoredRun, job: Scores) -> Iterator[tuple[tuple[str, str], Estimate]]:
    """All that a job's scores give, by condition and metric."""
    verifies = "verification" in job.thresholds and all(map(has_scores, job.trials.values()))
    for condition in (*job.conditions, "strangers"):
        if condition in job.trials:
            yield (condition, "identification"), run.identification(job, condition)
        errors = run.verification(job, condition) if verifies else {}
        yield from (((condition, metric), errors[metric]) for metric in _ERRORS if metric in errors)


def _better(metric: str, difference: Estimate, first: str, second: str) -> str:
    low, high = difference.interval
    if low <= 0 <= high:
        return "not shown"
    first_is_higher = low > 0
    return first if first_is_higher == (metric == "identification") else second


def paired_table(run: StoredRun, first: str, second: str) -> Table:
    jobs = [system_scores(run, system) for system in (first, second)]
    ours, theirs = (dict(_figures(run, job)) for job in jobs)
    rows = []
    for condition, metric in (key for key in ours if key in theirs):
        a, b = ours[condition, metric], theirs[condition, metric]
        difference, digits = a - b, 1 if metric == "identification" else 2
        low, high = difference.interval
        values = [number(100 * each.value, digits) for each in (a, b)]
        shown = with_interval(100 * difference.value, 100 * low, 100 * high, digits)
        rows.append([in_words(condition), in_words(metric), *values, shown, _better(metric, difference, first, second)])
    notes = ["Percent; each difference in points, with its paired 95% interval."]
    notes += [
        f"{job.system} stores only who won each segment, so it has no error rates."
        for job in jobs
        if not all(map(has_scores, job.trials.values()))
    ]
    notes.append(f"Corpus: {run.corpus.label}.")
    header = ["Condition", "Metric", first, second, "Difference", "Better"]
    return Table("compare", f"{first} minus {second}", " ".join(notes), header, rows)
