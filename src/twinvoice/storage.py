"""Files that are either whole or absent, and the pickle-free archive behind models and scores."""

import hashlib
import json
import shutil
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from twinvoice.errors import TwinvoiceError

Arrays = dict[str, np.ndarray]

FORMAT_VERSIONS = {"model": 1, "scores": 1, "trained": 1, "features": 1}
_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError, RuntimeError, OSError)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A scratch path, for a file or a folder, that takes the place of `target` if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{target.name}.", suffix=".partial", dir=target.parent))
    try:
        fresh = scratch / target.name
        yield fresh
        if fresh.is_dir() and target.is_dir():
            target.rename(scratch / f"{target.name}.old")
        fresh.replace(target)
    finally:
        shutil.rmtree(scratch)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise TwinvoiceError(f"{path}: not valid JSON ({error})") from error


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def digest(value: Any) -> str:
    """A checksum of anything JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def write_archive(
    path: Path,
    kind: str,
    header: Mapping[str, Any],
    arrays: Iterable[tuple[str, np.ndarray]],
    *,
    compress: bool = False,
) -> None:
    """Write a NumPy `.npz` file with a versioned `header.json`, taking one array at a time."""
    stamped = {"format": f"twinvoice-{kind}", "version": FORMAT_VERSIONS[kind], **header}
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", method) as archive:
        with archive.open("header.json", "w") as member:
            member.write(json.dumps(stamped).encode())
        for name, array in arrays:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


class Archive:
    """A file from `write_archive`. Arrays are read, and their checksums verified, on demand."""

    def __init__(self, path: Path, kind: str) -> None:
        self.path, self.kind = path, kind
        self._lock = threading.Lock()  # in some Python versions, threads that share a ZipFile lose their place
        if not path.is_file():
            raise TwinvoiceError(f"{path}: no such file")
        with self.guarded():
            self._zip = zipfile.ZipFile(path)
            self.header: dict[str, Any] = json.loads(self._zip.read("header.json"))
            if self.header["format"] != f"twinvoice-{kind}":
                raise ValueError(f"it holds {self.header['format']!r}")
            if self.header["version"] > FORMAT_VERSIONS[kind]:
                raise TwinvoiceError(
                    f"{path}: written by a newer twinvoice ({kind} format {self.header['version']}; "
                    f"this one reads up to {FORMAT_VERSIONS[kind]}), so upgrade twinvoice"
                )

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Report any failure to make sense of the content as damage to this file."""
        try:
            yield
        except TwinvoiceError:
            raise
        except _DAMAGE as error:
            raise TwinvoiceError(f"{self.path}: damaged, or not a twinvoice {self.kind} file ({error})") from error

    def __getitem__(self, name: str) -> np.ndarray:
        with self._lock, self.guarded(), self._zip.open(f"{name}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):  # also reaches the end, where the checksum is compared
                raise ValueError(f"{name} is longer than it says")
            return array

    def arrays(self, prefix: str = "") -> Arrays:
        """All arrays whose names begin with `prefix`, named without it."""
        names = [name.removesuffix(".npy") for name in self._zip.namelist() if name.endswith(".npy")]
        return {name.removeprefix(prefix): self[name] for name in names if name.startswith(prefix)}


def nest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
