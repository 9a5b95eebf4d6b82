"""Where a report came from."""

import platform
import tempfile
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Self

from twinvoice.fingerprint import REPORTING_LIBRARIES, SCORING_LIBRARIES
from twinvoice.locations import PROJECT
from twinvoice.params import DEFAULTS, load_yaml
from twinvoice.reporting.checkout import checkout_at, committed_text
from twinvoice.reporting.regeneration import changed_keys, tables_command
from twinvoice.schema import Section, build, section
from twinvoice.storage import read_json, write_json
from twinvoice.systems.settings import Settings

PROVENANCE = "provenance.json"
_PACKAGES = ("twinvoice", *SCORING_LIBRARIES, *REPORTING_LIBRARIES, "hydra-core", "dvc")


def _without_paths(value: object) -> object:
    """As JSON will hold it, and with no path, which a user's estimator may take as an argument."""
    if isinstance(value, dict):
        return {str(key): _without_paths(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_without_paths(each) for each in value]
    if isinstance(value, str):
        is_path = value.startswith("~/") or PurePosixPath(value).is_absolute() or PureWindowsPath(value).is_absolute()
        return "(a path)" if is_path else value
    return value


def _recorded(params: Section) -> dict[str, object]:
    corpus = {key: value for key, value in section(params["corpus"], "corpus").items() if key != "path"}
    return {key: _without_paths(value) for key, value in {**params, "corpus": corpus}.items()}


def _defaults(*, in_checkout: bool) -> Section:
    """As a reader gets them with the code. In a checkout, a user or DVC may have edited params.yaml since."""
    if not (in_checkout and (text := committed_text(PROJECT, DEFAULTS.name))):
        return load_yaml(DEFAULTS)
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, DEFAULTS.name)).write_text(text, encoding="utf-8")
        return load_yaml(path)


@dataclass(frozen=True, kw_only=True)
class Provenance:
    corpus_checksum: str
    commit: str | None = None  # of the checkout that held the running code; an installed package has none
    clean: bool | None = None  # whether that checkout had no uncommitted change
    packages: dict[str, str]
    parameters: dict[str, object]
    changed: tuple[str, ...] = ()  # the dotted keys in which the parameters depart from the code's defaults

    @property
    def command(self) -> str:
        """What makes the same report again, with the same code."""
        return tables_command(self.parameters, self.changed)

    @classmethod
    def of(cls, settings: Settings, corpus_checksum: str) -> Self:
        checkout, parameters = checkout_at(PROJECT), _recorded(settings.params)
        return cls(
            corpus_checksum=corpus_checksum,
            commit=checkout.commit if checkout else None,
            clean=checkout.clean if checkout else None,
            packages={"python": platform.python_version()} | {name: version(name) for name in _PACKAGES},
            parameters=parameters,
            changed=tuple(changed_keys(parameters, _recorded(_defaults(in_checkout=checkout is not None)))),
        )

    def save(self, folder: Path) -> None:
        write_json(folder / PROVENANCE, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return build(cls, read_json(folder / PROVENANCE), f"{folder / PROVENANCE}: provenance")
