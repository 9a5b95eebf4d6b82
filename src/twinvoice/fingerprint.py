"""Checksums of the code and libraries behind a result, so that a stored one is never stale."""

import platform
from functools import cache
from importlib.metadata import version

from twinvoice.locations import PACKAGE, PROJECT
from twinvoice.storage import digest, file_digest

SCORING_LIBRARIES = (
    *("numpy", "scipy", "numba", "scikit-learn", "librosa", "av", "soundfile", "soxr", "dtcwt", "pywavelets"),
    *("qpsolvers", "osqp"),
)
REPORTING_LIBRARIES = ("pandas", "matplotlib", "jinja2")
_AFTER_SCORING = ("studies", "reporting", "cli", "bundled")  # what these decide is written out in each job


@cache
def scoring_code() -> str:
    """Of everything, besides its audio and its job, that a score can depend on."""
    sources = [path for path in PACKAGE.rglob("*.py") if path.relative_to(PACKAGE).parts[0] not in _AFTER_SCORING]
    pins = PROJECT.glob("constraints.txt")
    files = [file_digest(path) for path in (*sorted(sources), *pins)]
    return digest([files, platform.python_version(), [version(name) for name in SCORING_LIBRARIES]])
