"""Where a report came from."""

import platform
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Self

from twinvoice.fingerprint import REPORTING_LIBRARIES, SCORING_LIBRARIES
from twinvoice.locations import PROJECT
from twinvoice.reporting.checkout import checkout_at
from twinvoice.schema import build, section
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


@dataclass(frozen=True, kw_only=True)
class Provenance:
    corpus_checksum: str
    commit: str | None = None  # of the checkout that held the running code; an installed package has none
    clean: bool | None = None  # whether that checkout had no uncommitted change
    packages: dict[str, str]
    parameters: dict[str, object]

    @classmethod
    def of(cls, settings: Settings, corpus_checksum: str) -> Self:
        corpus = {key: value for key, value in section(settings.params["corpus"], "corpus").items() if key != "path"}
        checkout = checkout_at(PROJECT)
        return cls(
            corpus_checksum=corpus_checksum,
            commit=checkout.commit if checkout else None,
            clean=checkout.clean if checkout else None,
            packages={"python": platform.python_version()} | {name: version(name) for name in _PACKAGES},
            parameters={key: _without_paths(value) for key, value in (settings.params | {"corpus": corpus}).items()},
        )

    def save(self, folder: Path) -> None:
        write_json(folder / PROVENANCE, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return build(cls, read_json(folder / PROVENANCE), f"{folder / PROVENANCE}: provenance")
