"""A system's test segments, each with the files and seconds behind it. Needs no audio."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np

from twinvoice.corpora.conditions import CONDITIONS
from twinvoice.corpora.takes import Origin
from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.evidence import evidence_path, read_evidence
from twinvoice.evaluation.scores import Scores
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.metrics.detection import Trials
from twinvoice.reporting.cells import Name
from twinvoice.reporting.formats import csv_text, spreadsheet_text
from twinvoice.schema import unknown

COLUMNS = ("files", "start", "end", "speaker", "identified", "score")


def read_origins(folder: Path) -> dict[str, dict[str, list[Origin]]]:
    """By role and speaker, in the order of the segments."""
    return read_evidence(folder, "segments", dict[str, dict[str, list[Origin]]])


def system_scores(run: StoredRun, system: str) -> Scores:
    """The job that stands for a system: its main one, or the only one of a crossed system."""
    plain = [job for job in run.jobs if not job.variant and not job.repeat and not job.reading and job.conditions]
    jobs = {job.system: job for job in sorted(plain, key=lambda job: job.purpose == "main")}
    if system not in jobs:
        raise unknown(f"system in {run.folder}:", system, sorted(jobs))
    return jobs[system]


def has_scores(trials: Trials) -> bool:
    """A job that is judged by identification alone stores just a 1 for each winner."""
    return trials.scores.dtype.kind == "f"


def _files_cell(origin: Origin) -> str:
    """`./` keeps a spreadsheet from taking a name for a formula and, unlike an apostrophe, leaves it a path."""
    cell = "|".join(name.replace("|", r"\|") for name in origin.files)
    return cell if spreadsheet_text(cell) == cell else f"./{cell}"


def _rounded(score: float) -> float:
    """Seven digits tell all stored scores apart."""
    return float(f"{score:.7g}")


class TrialList:
    def __init__(self, run: StoredRun, system: str, condition: str, *, errors_only: bool = False) -> None:
        job = system_scores(run, system)
        if condition not in job.conditions:
            raise unknown(f"condition for {system}:", condition, job.conditions)
        self.run, self.system, self.role = run, system, CONDITIONS[condition].role
        self.is_merged = condition in job.merged
        self.trials, self.names = job.trials[condition], run.corpus.speakers
        self.rows = np.flatnonzero(~self.trials.correct) if errors_only else np.arange(len(self.trials.speakers))

    def _segments(self) -> list[tuple[int, Origin]]:
        """For every row of scores, its number among its speaker's segments, and its origin."""
        origins = read_origins(self.run.folder).get(self.role, {})
        listed = [origins.get(name, []) for name in self.names]
        speakers = [speaker for speaker, own in enumerate(listed) for _ in own]
        if speakers != self.trials.speakers.tolist():
            path = evidence_path(self.run.folder, "segments")
            raise TwinvoiceError(f"{path}: does not list the segments that {self.system} scored")
        return [segment for own in listed for segment in enumerate(own, 1)]

    def csv(self) -> Iterator[str]:
        """A tie counts as an error, so it goes to the rival."""
        trials, segments = self.trials, self._segments()
        rivals = np.where(trials.impostors, trials.scores, -np.inf).argmax(axis=1)
        winners = np.where(trials.correct, trials.targets.argmax(axis=1), rivals)
        yield csv_text([COLUMNS])
        for row in self.rows:
            origin, winner = segments[row][1], winners[row]
            speaker, identified = self.names[trials.speakers[row]], self.names[trials.enrolled[winner]]
            score = _rounded(trials.scores[row, winner]) if has_scores(trials) else None
            yield csv_text([[_files_cell(origin), origin.start, origin.end, Name(speaker), Name(identified), score]])

    def kaldi(self) -> Iterator[str]:
        """Lines of claimed speaker, segment, score and label. Kaldi's keys are printable ASCII with no spaces."""
        if not has_scores(self.trials):
            raise TwinvoiceError(
                f"{self.system} stores only who won each segment; to get its scores, make it an entry of systems"
            )
        if self.is_merged:
            raise TwinvoiceError(
                f"{self.run.folder} keeps only the ranks of these impostor scores; run its corpus again to list them"
            )
        trials, segments = self.trials, self._segments()
        keys = [quote(name, safe="") for name in self.names]
        for row in self.rows:
            speaker = trials.speakers[row]
            segment = f"{keys[speaker]}-{segments[row][0]:04d}"
            for claimed, score in zip(trials.enrolled.tolist(), trials.scores[row].tolist(), strict=True):
                yield f"{keys[claimed]} {segment} {_rounded(score)} {'target' if claimed == speaker else 'nontarget'}\n"
