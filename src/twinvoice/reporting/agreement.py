"""Whether another run repeats a report's figures and verdicts."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from twinvoice.corpora.manifest import first_few
from twinvoice.errors import TwinvoiceError
from twinvoice.reporting.check import Check
from twinvoice.reporting.differences import keyed, read_text
from twinvoice.reporting.recorded_settings import recorded_settings
from twinvoice.reporting.replanning import planned_jobs
from twinvoice.reporting.rows import Row
from twinvoice.studies.planning import plan
from twinvoice.systems.settings import STUDY_SIZES

DECISIONS = 2  # test segments by which two runs may differ in a cell
_COMPARED = ("results.csv", "verdicts.csv")
_ROUNDING = 1.5e-4
Rows = Mapping[str, Row]  # by their names


@dataclass(frozen=True)
class Agreement:
    problems: list[str]
    summary: list[str]  # how closely the runs agree, and what was not compared


def _number(row: Row, column: str) -> float:
    return float(row[column] or 0)


def moved_figures(old: Rows, new: Rows) -> Iterator[str]:
    for key in (key for key in new if key in old):
        # In minDCF, one false acceptance weighs about as much as two segments.
        decisions = 3 * DECISIONS if old[key]["metric"] == "min_dcf" else DECISIONS
        allowed = 100 * decisions / _number(old[key], "segments") + _ROUNDING
        if not abs(_number(new[key], "value") - _number(old[key], "value")) <= allowed:
            yield f"{key}: {new[key]['value']} in the run, but {old[key]['value']} in the report"


def moved_verdicts(old: Rows, new: Rows) -> Iterator[str]:
    """In the main reading, which every study has. A verdict on times depends on the machine."""
    for key, row in new.items():
        if key in old and not row["timed"] and row["main_verdict"] != old[key]["main_verdict"]:
            yield f"{key}: {row['main_verdict']} in the run, but {old[key]['main_verdict']} in the report"


def _missing_jobs(reference: Check, run: Check) -> list[str]:
    """Those that the report's own parameters plan, for the run's `study` and `include`."""
    ours, theirs = reference.replanned.settings, run.replanned.settings
    include = ours.include
    if theirs.include is not None:
        include = tuple(system for system in theirs.included if system in ours.included)
    if include == ():
        return []
    study = min(ours.study, theirs.study, key=STUDY_SIZES.index)
    narrowed = recorded_settings(reference.provenance.parameters | {"study": study, "include": include})
    wanted = planned_jobs(plan(narrowed, reference.report.run.corpus.sexes))
    return [name for name in wanted if name in reference.replanned.jobs and name not in run.replanned.jobs]


def _reasons_for_less(reference: Check, run: Check) -> list[str]:
    """Why the run may lack rows and verdicts of the report."""
    ours, theirs, reasons = reference.replanned, run.replanned, []
    if STUDY_SIZES.index(theirs.settings.study) < STUDY_SIZES.index(ours.settings.study):
        reasons.append(f"study={theirs.settings.study} leaves out the {ours.settings.study} study")
    if theirs.settings.include is not None:
        ran = {job.system for job in theirs.jobs.values()}
        if lacking := list(dict.fromkeys(job.system for job in ours.jobs.values() if job.system not in ran)):
            reasons.append(f"include leaves out {first_few(lacking, 20)}")
    return reasons


def _stored(folder: Path, name: str) -> Rows:
    rows: list[Row] = list(csv.DictReader(io.StringIO(read_text(folder / name))))
    return keyed(rows, name)


def compare_runs(reference: Check, run: Check, *, is_checked: bool = False) -> Agreement:
    """Each must first follow from its own scores, unless the reference `is_checked` already."""
    same_audio = (each for each in reference.confirming if each.report.run.corpus.label == run.report.run.corpus.label)
    reference = next(same_audio, reference)
    reference_folder, run_folder = reference.folder, run.folder
    if reference.report.run.corpus.checksum != run.report.run.corpus.checksum:
        raise TwinvoiceError(f"{run_folder} was run on other audio, or other segments, than {reference_folder}")
    if problems := run.of_results() + ([] if is_checked else reference.of_results()):
        return Agreement(problems, [])
    old, judged = (_stored(reference_folder, name) for name in _COMPARED)
    new, again = (keyed(run.report.rows[name], name) for name in _COMPARED)
    problems = [*moved_figures(old, new), *moved_verdicts(judged, again)]
    if jobs := _missing_jobs(reference, run):
        problems.append(f"{run_folder}: lacks {len(jobs)} of the report's jobs: {first_few(jobs)}")
    if not (shared := [key for key in new if key in old]):
        problems.append(f"{run_folder}: has no figure in common with {reference_folder}")
    equal = sum(_number(new[key], "value") == _number(old[key], "value") for key in shared)
    verdicts = sum(key in judged and not row["timed"] for key, row in again.items())
    summary = [
        f"{run_folder} agrees with {reference_folder}: {len(shared)} figures "
        f"({equal} exactly, the rest within {DECISIONS} decisions) and {verdicts} verdicts."
    ]
    lost_figures, lost_verdicts = [key for key in old if key not in new], [key for key in judged if key not in again]
    if reasons := _reasons_for_less(reference, run):
        lost = f"{len(lost_figures)} figures and {len(lost_verdicts)} verdicts"
        summary.append(f"{lost} of the report were not compared: {'; '.join(reasons)}.")
    else:
        problems += [f"{key}: missing from {run_folder}" for key in (*lost_figures, *lost_verdicts)]
    summary.append("It cannot know that the run was made afresh from the audio, and it does not compare times.")
    return Agreement(problems, summary)
