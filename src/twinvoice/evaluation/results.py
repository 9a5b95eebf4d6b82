"""Typed results, and the description of a table that is pivoted from them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from twinvoice.evaluation.job import Labels
from twinvoice.evaluation.scores import Scores
from twinvoice.evaluation.terms import CONDITIONS, MEASURES, Kind
from twinvoice.metrics.intervals import Estimate

_SUBSETS = {"male": "Men", "female": "Women", "all": "All"}


def in_words(name: str) -> str:
    """A metric, subset or condition as a table shows it."""
    term = MEASURES.get(name) or CONDITIONS.get(name)
    return term.name if term else _SUBSETS.get(name, name)


def spelled(labels: Mapping[str, object]) -> str:
    return ", ".join(
        f"{key}={value:g}" if isinstance(value, float) else f"{key}={value}" for key, value in labels.items()
    )


@dataclass(frozen=True, kw_only=True)
class Result:
    """One accuracy figure: a row of results.csv."""

    table: str
    system: str
    subset: str = "all"
    condition: str
    metric: str
    variant: Labels = field(default_factory=dict)
    facets: Labels = field(default_factory=dict)
    estimate: Estimate
    segments: int
    published: float | None = None  # the paper's figure, in percent

    @property
    def is_difference(self) -> bool:
        """Between two systems or conditions. Tables show these, but results.csv holds only the rates themselves."""
        return bool(self.estimate.terms)

    @property
    def errors(self) -> int | None:
        """How many of its trials went wrong, if it is a plain count of them."""
        events = self.estimate.events
        counts_successes = self.metric in ("identification", "named")
        return self.estimate.n - events if events is not None and counts_successes else events

    @property
    def size(self) -> float:
        """The one number that its variant sets, such as how many speakers."""
        (value,) = self.variant.values()
        assert isinstance(value, int | float)
        return value


def results_of(
    job: Scores,
    table: str,
    condition: str,
    figures: Mapping[str, Estimate],
    *,
    variant: Labels | None = None,
    subset: str = "all",
    published: Mapping[str, float] | None = None,
) -> Iterator[Result]:
    """A result for each metric of `figures`, by default with the job's own variant."""
    tried = job.trials.get(condition) or job.trials.get("matched")
    for metric, estimate in figures.items():
        yield Result(
            table=table,
            system=job.system,
            subset=subset,
            condition=condition,
            metric=metric,
            variant=job.variant if variant is None else variant,
            facets=job.facets,
            estimate=estimate,
            segments=min(estimate.n, len(tried.speakers)) if tried else estimate.n,
            published=(published or {}).get(metric),
        )


def where(results: Iterable[Result], *tables: str, **wanted: str | Sequence[str]) -> list[Result]:
    """The results of these tables whose fields have the wanted value, or one of several."""
    allowed = {key: [value] if isinstance(value, str) else value for key, value in wanted.items()}
    found = sorted((each for each in results if each.table in tables), key=lambda each: tables.index(each.table))
    return [each for each in found if all(getattr(each, key) in values for key, values in allowed.items())]


@dataclass(frozen=True)
class Heading:
    """One way to tell results apart, down a table or across it."""

    title: str
    text: Callable[[Result], str]
    kind: Kind | None = None  # if the text is the code of such a term, which a table then gives by its plain name


SYSTEM = Heading("System", lambda result: result.system, "system")
SUBSET = Heading("Subset", lambda result: in_words(result.subset))
CONDITION = Heading("Condition", lambda result: result.condition, "condition")
METRIC = Heading("Metric", lambda result: result.metric, "measure")
SETTING = Heading("Setting", lambda result: spelled(result.variant), "setting")


@dataclass(frozen=True)
class Original:
    """The table of a paper that one of ours repeats."""

    label: str  # the paper's number and the table's
    corpora: Mapping[str, str]  # the paper's corpus, by the subset of our speakers that stands in for it
    in_rows: bool = False  # each of the paper's rows stands above ours, and not each of its columns beside ours


@dataclass(frozen=True)
class Pivot:
    """A table with a row for each value of `down` and a column for each of `across`, in the order of `results`."""

    name: str
    title: str
    results: Sequence[Result]
    down: Sequence[Heading]
    across: Sequence[Heading]
    note: str = ""
    original: Original | None = None


@dataclass(frozen=True)
class Listing:
    """A table of plain figures about systems or their parts, which are no error rates and have no intervals."""

    name: str
    title: str
    note: str
    kind: Kind  # of the terms that name the rows
    rows: Mapping[str, Mapping[str, float]]  # by the term's code, and by the column's heading
    digits: int = 2


@dataclass(frozen=True)
class TimeTable:
    """A table of times, each also as a ratio to that of the system `reference`."""

    name: str
    title: str
    reference: str
    speakers: int  # as many as the paper had
    published: Mapping[str, float] = field(default_factory=dict)  # seconds, by system
    original: Original | None = None
