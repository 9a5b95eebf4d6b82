"""Files that are either whole or absent, and the pickle-free archive behind models and scores."""

import hashlib
import json
import math
import shutil
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.schema import Section

Arrays = dict[str, np.ndarray]

FORMAT_VERSIONS = {"model": 1, "scores": 1, "trained": 1, "features": 1}
MAX_MEMBER_BYTES = 4 << 30
_MAX_HEADER_BYTES = 64 << 20
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    LookupError,
    ValueError,
    TypeError,
    EOFError,
    RuntimeError,
    OSError,
    MemoryError,
)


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


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=1) + "\n")


def read_json(path: Path) -> object:
    if not path.is_file():
        raise TwinvoiceError(f"{path}: no such file")
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise TwinvoiceError(f"{path}: not valid JSON ({error})") from error


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def digest(value: object) -> str:
    """A checksum of anything JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def write_archive(
    path: Path,
    kind: str,
    header: Section,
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
    """A file from `write_archive`, open until `close`. Arrays are read, and their checksums verified, on demand."""

    def __init__(self, path: Path, kind: str) -> None:
        self.path, self.kind = path, kind
        self._lock = threading.Lock()  # in some Python versions, threads that share a ZipFile lose their place
        if not path.is_file():
            raise TwinvoiceError(f"{path}: no such file")
        with self.guarded():
            self._zip = zipfile.ZipFile(path)
            if self._zip.getinfo("header.json").file_size > _MAX_HEADER_BYTES:
                raise ValueError("its header is too large")
            header = json.loads(self._zip.read("header.json"))
            if (found := header["format"]) != f"twinvoice-{kind}":
                raise ValueError(f"it holds {found!r}")
            version = int(header["version"])
        if version > FORMAT_VERSIONS[kind]:
            raise TwinvoiceError(
                f"{path}: written by a newer twinvoice ({kind} format {version}; "
                f"this one reads up to {FORMAT_VERSIONS[kind]}), so upgrade twinvoice"
            )
        self.header: Section = {key: value for key, value in header.items() if key not in ("format", "version")}

    def close(self) -> None:
        self._zip.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Report any failure to make sense of the content as damage to this file."""
        try:
            yield
        except _DAMAGE as error:
            if str(error).startswith(f"{self.path}: "):
                raise
            raise TwinvoiceError(f"{self.path}: damaged, or not a twinvoice {self.kind} file ({error})") from error

    def _check_size(self, name: str) -> None:
        """NumPy allocates whatever an array's header declares, before it reads any of it."""
        stored, npy = self._zip.getinfo(f"{name}.npy").file_size, np.lib.format
        with self._zip.open(f"{name}.npy") as member:
            read_header = npy.read_array_header_1_0 if npy.read_magic(member) == (1, 0) else npy.read_array_header_2_0
            shape, _, dtype = read_header(member)
            if math.prod(shape) * dtype.itemsize != stored - member.tell() or max(shape, default=0) > MAX_MEMBER_BYTES:
                raise ValueError(f"{name} declares the shape {shape}, but holds {stored} bytes")
        if stored > MAX_MEMBER_BYTES:
            raise ValueError(f"{name} is larger than the limit of {MAX_MEMBER_BYTES >> 30} GB")

    def __getitem__(self, name: str) -> np.ndarray:
        with self._lock, self.guarded():
            self._check_size(name)
            with self._zip.open(f"{name}.npy") as member:  # reading to its end compares the checksum
                return np.lib.format.read_array(member, allow_pickle=False)

    def arrays(self, prefix: str = "") -> Arrays:
        """All arrays whose names begin with `prefix`, named without it."""
        names = [name.removesuffix(".npy") for name in self._zip.namelist() if name.endswith(".npy")]
        return {name.removeprefix(prefix): self[name] for name in names if name.startswith(prefix)}


def nest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
