"""What a paper leaves open: its readings, and the candidates from which cross-validation picks the main one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from twinvoice.evaluation.job import Labels
from twinvoice.evaluation.scores import Scores
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.studies.named_sweeps import Values, sweep_axes
from twinvoice.systems.training import merit


def crossing(axes: Mapping[str, Values], *alternatives: Labels) -> list[Labels]:
    """Every combination of the axes' values, with each of the alternatives if there are any."""
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    return [point | alternative for point in points for alternative in alternatives or [{}]]


@dataclass(frozen=True)
class OpenChoices:
    sweep: str  # the file in conf/sweep/ whose grid is the readings
    shared: Mapping[str, Sequence[str]]  # by system, which of a reading's choices it follows; by default all
    literal: Labels | None = None  # the reading nearest to the paper's bare text

    @property
    def axes(self) -> dict[str, Values]:
        return {key: values for key, values in sweep_axes(self.sweep).items() if key not in ("system", "claims")}

    @property
    def readings(self) -> list[Labels]:
        return crossing(self.axes)

    def followed(self, system: str, reading: Labels) -> Labels:
        return {key: value for key, value in reading.items() if key in self.shared.get(system, reading)}


@dataclass(frozen=True)
class Selection:
    """One system's candidates, as cross-validation on training audio ranks them."""

    ranked: Sequence[Scores]
    main: Scores

    @property
    def winner(self) -> Scores:
        return self.ranked[0]

    @property
    def default_wins(self) -> bool:
        """Whether the settings describe the winner, or a candidate that ties with it."""
        best = merit(self.winner.trials["validation"])
        return any(each.recipe == self.main.recipe and merit(each.trials["validation"]) == best for each in self.ranked)


def selections(run: StoredRun) -> list[Selection]:
    """For each system whose candidates were run."""
    found = []
    for main in run.select("main"):
        if candidates := run.select("candidate", main.system):
            ranked = sorted(candidates, key=lambda job: merit(job.trials["validation"]), reverse=True)
            found.append(Selection(ranked, main))
    return found
