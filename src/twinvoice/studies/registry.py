"""The studies that make up a report. A new paper is its module, and one line here."""

from importlib import import_module

from twinvoice.studies.design import StudyDesign
from twinvoice.studies.others import OtherSystems

_MODULES = [
    "paper1",
    "paper2",
    "ours",
    "controls",
]


def studies() -> list[StudyDesign]:
    """Each module's `STUDY`, and last the one that takes every system that none of them names."""
    listed: list[StudyDesign] = [import_module(f"twinvoice.studies.{name}").STUDY for name in _MODULES]
    return [*listed, OtherSystems({system for study in listed for system in study.systems})]
