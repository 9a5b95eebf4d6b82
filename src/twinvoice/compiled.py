"""The mark of a compiled kernel: a loop that numba turns into machine code, for speed.

Such code is written for the compiler first. So each file of kernels names its oracle, the test that
compares it with a plain or independent version.
"""

import atexit
import hashlib
import inspect
import math
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

P = ParamSpec("P")
R = TypeVar("R")

# The liberties that keep the order of sums, which `exp_negative` depends on.
ORDERED_MATH = {"contract", "nnan", "nsz"}
_LINE = 64  # bytes in a line of the processor's cache
_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^(?:from|import) ([\w.]+)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


def _imported_names(source: str) -> Iterator[str]:
    """Every dotted name that an import at the top of a file could mean.

    Kernels are often first imported in a worker thread, where Python 3.11's `ast.parse` can crash.
    """
    for module, names in _IMPORT.findall(source):
        yield module
        yield from (f"{module}.{name}" for name in re.findall(r"\w+", names))


@cache
def _sources_digest(path: Path) -> str:
    """Of a file, and of the files of this package that it imports, directly or not."""
    paths, digest = [path], hashlib.sha256()
    for each in paths:  # grows as imports are found
        source = each.read_text(encoding="utf-8")
        digest.update(source.encode())
        for name in _imported_names(source):
            imported = _ROOT / f"{name.replace('.', '/')}.py"
            if name.startswith("twinvoice.") and imported not in paths and imported.is_file():
                paths.append(imported)
    return digest.hexdigest()[:12]


def _cache_in_a_temporary_folder() -> None:
    """For this process alone. librosa's kernels need it too: they cannot be imported without a cache."""
    folder = tempfile.mkdtemp(prefix="twinvoice-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    numba.config.CACHE_DIR = folder  # type: ignore[attr-defined]


def _with_cache(function: Callable, jit: Callable[..., Callable]) -> Callable:
    try:
        return jit(cache=True)(function)
    except RuntimeError:  # numba can write neither beside the source nor in the user's home
        _cache_in_a_temporary_folder()
        return jit(cache=True)(function)


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An array that starts on a line of the cache, where a register loads twice as fast as across two."""
    memory = np.zeros(math.prod(shape) * dtype.itemsize + _LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _LINE)


def inner(**options: object) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """A kernel that only other kernels call, and that makes no arrays. It is cached as a part of its callers.

    It compiles faster for lacking the wrappers that Python would call. From Python it runs uncompiled.
    """
    return register_jitable(_nrt=False, error_model="numpy", no_cfunc_wrapper=True, **options)


def compiled(*, allocates: bool = True, **options: object) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """`numba.njit` with these options. By default the kernel releases the GIL. It is cached on disk where possible.

    It divides by zero as NumPy does. One that neither `allocates` nor returns an array counts no references,
    and compiles much faster.
    """
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": allocates} | options

    def jit(cache: bool) -> Callable:
        return numba.njit(cache=cache, **options)  # type: ignore[call-overload]

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        # numba watches only a kernel's own file, though it builds in code and constants from others.
        # It files the cache under the kernel's name, so a name that follows those files keeps it fresh.
        function.__qualname__ += "_" + _sources_digest(Path(inspect.getfile(function)))
        try:
            return cast(Callable[P, R], _with_cache(function, jit))
        except OSError:  # there is no temporary folder either
            return cast(Callable[P, R], jit(cache=False)(function))

    return decorate
