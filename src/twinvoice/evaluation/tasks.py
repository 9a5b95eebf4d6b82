"""What each stage has to do, written out in full.

The first stage resolves the settings into one such file for each later stage, which reads no settings itself.
DVC reruns a stage when its file changes, so no list of parameters has to be kept true by hand.
"""

from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Self, cast

from twinvoice.corpora.segmentation import Segmentation
from twinvoice.evaluation.job import Job
from twinvoice.evaluation.timing import TimingJob
from twinvoice.fingerprint import scoring_code
from twinvoice.schema import build
from twinvoice.storage import read_json, write_json
from twinvoice.systems.description import System
from twinvoice.systems.inputs import SystemInput
from twinvoice.systems.recipes import from_recipe, input_from_recipe, input_recipe, to_recipe


def plain(value: object) -> object:
    """A task, or any piece of one, as data that JSON can hold."""
    if isinstance(value, System):
        return {"system recipe": to_recipe(value)}
    if isinstance(value, SystemInput):
        return {"input recipe": input_recipe(value)}
    if is_dataclass(value):
        return {key.name: plain(getattr(value, key.name)) for key in fields(value)}
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    return [plain(each) for each in value] if isinstance(value, list | tuple) else value


def _with_descriptions(value: object) -> object:
    if not isinstance(value, dict):
        return [_with_descriptions(each) for each in value] if isinstance(value, list) else value
    if "system recipe" in value:
        return from_recipe(value["system recipe"], trusted=True)
    if "input recipe" in value:
        return input_from_recipe(value["input recipe"])
    return {key: _with_descriptions(each) for key, each in value.items()}


@dataclass(frozen=True)
class SegmentTask:
    segmentation: Segmentation
    drop_short: bool
    label: str
    credit: str
    caveat: str = ""


@dataclass(frozen=True)
class Task:
    """Each stage uses the fields that concern it."""

    segment: SegmentTask | None = None
    folds: int = 0
    inputs: dict[str, SystemInput] = field(default_factory=dict)  # to extract or to measure, by name
    jobs: tuple[Job, ...] = ()
    timings: tuple[TimingJob, ...] = ()
    code: str = field(default_factory=scoring_code)

    def save(self, path: Path) -> None:
        write_json(path, plain(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        return build(cls, cast(dict, _with_descriptions(read_json(path))), str(path))
