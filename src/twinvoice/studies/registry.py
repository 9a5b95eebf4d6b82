"""The studies that make up a report. A new paper is its module, and one line here."""

from functools import cache
from importlib import import_module

from twinvoice.studies.design import StudyDesign
from twinvoice.studies.glossary import Glossary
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


@cache
def glossary() -> Glossary:
    """The common terms, and those of every study."""
    return Glossary(term for study in studies() for term in study.terms)


def system_name(code: str) -> str:
    """A system's plain name. A user's own goes by the name that they gave it."""
    return glossary().term("system", code).name
