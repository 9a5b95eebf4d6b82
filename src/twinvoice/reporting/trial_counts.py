"""How many speakers and trials stand behind a table's figures."""

from collections.abc import Sequence

from twinvoice.evaluation.results import Result, in_words
from twinvoice.reporting.cells import Phrase, Words, joined, listed
from twinvoice.studies.glossary import Glossary

_TRIALS = {
    "identification": "test segments",
    "frr": "genuine trials",
    "far": "impostor trials",
    "stranger_accepted": "trials of strangers",
    "enrolled_missed": "trials of enrolled speakers",
    "wrong_name": "trials of enrolled speakers",
    "named": "trials of enrolled speakers",
}
_BOTH_KINDS = "verification trials"  # genuine and impostor trials together, as EER and minDCF use them


def _span(counts: Sequence[int]) -> str:
    return f"{min(counts):,}" if min(counts) == max(counts) else f"{min(counts):,} to {max(counts):,}"


def _speakers(result: Result) -> int:
    parts = [part for _, part in result.estimate.terms] or [result.estimate]
    return max((part.rate.speakers for part in parts if part.rate), default=0)


def _counted(results: Sequence[Result]) -> str:
    trials: dict[str, list[int]] = {}
    for result in results:
        trials.setdefault(_TRIALS.get(result.metric, _BOTH_KINDS), []).append(result.estimate.n)
    if _TRIALS["far"] in trials and _TRIALS["frr"] in trials:
        trials.pop(_BOTH_KINDS, None)
    counts = [f"{_span(numbers)} {kind}" for kind, numbers in trials.items()]
    return ", ".join([f"{_span([_speakers(result) for result in results])} speakers", *counts])


def trial_counts(results: Sequence[Result], glossary: Glossary) -> Phrase:
    """A sentence. Conditions and subsets with the same counts share a clause."""
    groups: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        groups.setdefault((result.condition, result.subset), []).append(result)
    by_sex = any(subset != "all" for _, subset in groups)
    alike: dict[str, list[Words]] = {}
    for (condition, subset), some in groups.items():
        name = in_words(subset).lower() if by_sex else glossary.term("condition", condition)
        alike.setdefault(_counted(some), []).append(name)
    clauses = [joined([listed(names), f" ({counts})"]) for counts, names in alike.items()]
    speech = joined([listed(dict.fromkeys(glossary.term("condition", each) for each, _ in groups)), " speech of "])
    return joined(["Trials: ", speech if by_sex else "", joined(clauses, "; "), "."])
