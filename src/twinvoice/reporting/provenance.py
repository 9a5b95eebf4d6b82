"""Where a report came from."""

import platform
from importlib.metadata import version

from twinvoice.fingerprint import REPORTING_LIBRARIES, SCORING_LIBRARIES
from twinvoice.reporting.report import Report
from twinvoice.schema import section
from twinvoice.storage import write_json
from twinvoice.systems.settings import Settings

_PACKAGES = ("twinvoice", *SCORING_LIBRARIES, *REPORTING_LIBRARIES, "hydra-core", "dvc")


def write_provenance(report: Report, settings: Settings) -> None:
    corpus = {key: value for key, value in section(settings.params["corpus"], "corpus").items() if key != "path"}
    provenance = {
        "corpus_checksum": report.run.corpus.checksum,
        "packages": {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES},
        "parameters": settings.params | {"corpus": corpus},
    }
    write_json(report.folder / "provenance.json", provenance)
