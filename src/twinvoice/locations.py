"""Where the package finds its own files and keeps its caches."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries params.yaml, conf/ and the corpus list inside the package; a checkout has them on top.
PROJECT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]


def cache_folder() -> Path:
    """The home of downloads and of the features that sweep jobs share."""
    if chosen := os.environ.get("TWINVOICE_CACHE"):
        return Path(chosen).expanduser().resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "twinvoice"
