"""The disk cache that the jobs of a sweep share."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from twinvoice.locations import PACKAGE
from twinvoice.storage import digest, file_digest


@cache
def code_digest() -> str:
    """Of all the code and libraries that features and embeddings can depend on."""
    folders = (PACKAGE / name for name in ("corpora", "features", "models", "systems"))
    sources = sorted([*PACKAGE.glob("*.py"), *(path for folder in folders for path in folder.glob("*.py"))])
    libraries = ("numpy", "scipy", "numba", "librosa", "soundfile", "soxr", "dtcwt", "pywavelets")
    return digest([[file_digest(path) for path in sources], [version(name) for name in libraries]])


def _evaluate(key: str, code: str, compute: Callable[[], Any]) -> Any:
    return compute()


@cache
def shared_memory(folder: Path) -> Callable[[str, Callable[[], Any]], Any]:
    """`remember(key, compute)` on a `joblib.Memory`, whose entries appear atomically."""
    from filelock import FileLock
    from joblib import Memory

    folder.mkdir(parents=True, exist_ok=True)
    cached = Memory(folder, verbose=0).cache(_evaluate, ignore=["compute"])
    with FileLock(folder / ".lock"):  # joblib's first call writes a file of its own, not atomically
        cached("", "", lambda: None)
    return lambda key, compute: cached(key, code_digest(), compute)
