"""The two caches, each with a size limit: arrays in memory, and files on disk."""

import os
import shutil
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path

from twinvoice.errors import TwinvoiceError
from twinvoice.fingerprint import scoring_code
from twinvoice.locations import cache_folder
from twinvoice.storage import Arrays, digest

DISK_GIGABYTES = 10.0


def _bytes(arrays: Arrays) -> int:
    return sum(array.nbytes for array in arrays.values())


class MemoryCache:
    """Past `limit` bytes, it drops what was used longest ago. Threads may share it."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._entries: OrderedDict[Hashable, Arrays] = OrderedDict()
        self._held, self._lock = 0, threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def get(self, key: Hashable, compute: Callable[[], Arrays]) -> Arrays:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                return self._entries[key]
        value = compute()
        with self._lock:
            if key not in self._entries:
                self._entries[key] = value
                self._held += _bytes(value)
            while self._held > self.limit and len(self._entries) > 1:
                self._held -= _bytes(self._entries.popitem(last=False)[1])
        return value


def _disk_limit() -> float:
    text = os.environ.get("TWINVOICE_CACHE_GB") or str(DISK_GIGABYTES)
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text) * 1e9
    raise TwinvoiceError(f"TWINVOICE_CACHE_GB must be a number of gigabytes, not {text!r}")


def _size(entry: Path) -> int:
    files = entry.rglob("*") if entry.is_dir() else [entry]
    return sum(file.stat().st_size for file in files)


class DiskCache:
    """Files and folders named by a checksum of their content's description, the code and the libraries."""

    def __init__(self) -> None:
        self.folder, self.limit = cache_folder() / "computed", _disk_limit()
        self._written = 0

    def entry(self, description: object) -> Path:
        """Where this thing is kept, whether or not it is there yet. Asking counts as a use."""
        path = self.folder / digest([description, scoring_code()])[:32]
        with suppress(FileNotFoundError):
            os.utime(path)
        return path

    def added(self, entry: Path) -> None:
        """Call after writing a file. Folders hold audio that may be in use, so only `trim` removes them."""
        with suppress(FileNotFoundError):
            self._written += entry.stat().st_size
        if self._written > self.limit / 16:
            self._written = 0
            self.trim(folders=False)

    def trim(self, *, folders: bool = True) -> None:
        """Remove what was used longest ago, down to the limit. Another process may be doing the same."""
        entries = []
        for path in self.folder.glob("[0-9a-f]" * 32):
            with suppress(FileNotFoundError):
                entries.append((path.stat().st_mtime, _size(path), path))
        excess = sum(size for _, size, _ in entries) - self.limit
        for _, size, path in sorted(entries):
            if excess <= 0:
                return
            if not path.is_dir():
                path.unlink(missing_ok=True)
            elif folders:
                shutil.rmtree(path, ignore_errors=True)
            else:
                continue
            excess -= size
