"""Fetch a corpus's archives and keep the listed files. A download that breaks is tried again from where it stopped."""

import gzip
import tarfile
import time
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from twinvoice.errors import TwinvoiceError
from twinvoice.storage import file_digest, replacing

PAUSES = (1.0, 2.0, 4.0, 8.0)  # seconds before each new try; a try that gets further starts the list again
_TIMEOUT = 30  # seconds of silence from the server
_PIECE = 1 << 16


@dataclass(frozen=True)
class Archive:
    """A .tar.gz file whose one top folder holds `folder`."""

    folder: str
    url: str
    md5: str | None = None


class UnreachableError(TwinvoiceError):
    """The network or the server failed."""


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _get_the_rest(url: str, partial: Path) -> None:
    import requests
    from tqdm import tqdm

    headers = {"Accept-Encoding": "identity"}
    if have := _size(partial):
        headers["Range"] = f"bytes={have}-"
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as response:
        if have and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing was left
        response.raise_for_status()
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            have = 0  # this server can only start again
        length = response.headers.get("Content-Length", "")
        total = have + int(length) if length.isdigit() else None
        progress = tqdm(desc="downloading", total=total, initial=have, unit="B", unit_scale=True, delay=2)
        with progress, partial.open("ab" if have else "wb") as file:
            for piece in response.iter_content(_PIECE):
                progress.update(file.write(piece))


def _fetch(url: str, partial: Path) -> None:
    import requests

    failures, furthest = 0, _size(partial)
    while True:
        try:
            return _get_the_rest(url, partial)
        except requests.RequestException as error:
            if _size(partial) > furthest:
                failures, furthest = 0, _size(partial)
            status = error.response.status_code if error.response is not None else None
            final = status is not None and status < 500 and status not in (408, 429)
            if final or failures == len(PAUSES):
                cause = f"HTTP {status}" if status else type(error).__name__
                raise UnreachableError(f"cannot download {url} ({cause}); run again to resume") from error
        time.sleep(PAUSES[failures])
        failures += 1


def _unpack(archive: Archive, packed: Path, wanted: set[str], root: Path) -> None:
    missing = set(wanted)
    with replacing(root / archive.folder) as scratch, gzip.open(packed) as stream:
        with tarfile.open(fileobj=stream, mode="r|") as tar:
            for member in tar:
                name = member.name.partition("/")[2]
                if name in missing and member.isfile() and (content := tar.extractfile(member)):
                    target = scratch.parent / name
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.write_bytes(content.read())
                    missing.remove(name)
        while stream.read(_PIECE):  # gzip compares its checksum at the end
            pass
        if missing:
            raise TwinvoiceError(f"{archive.url}: the archive lacks {min(missing)}")


def _install(archive: Archive, wanted: set[str], root: Path) -> None:
    packed = root / f"{archive.folder}.tar.gz.part"
    _fetch(archive.url, packed)
    if archive.md5 and file_digest(packed, "md5") != archive.md5:
        packed.unlink()
        raise TwinvoiceError(f"{archive.url}: the download does not have the MD5 sum {archive.md5}; run again")
    try:
        _unpack(archive, packed, wanted, root)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        packed.unlink()
        raise TwinvoiceError(f"{archive.url}: the download is damaged ({error}); run again") from error
    packed.unlink()


def download(paths: list[str], root: Path, archives: Iterable[Archive]) -> None:
    """Bring the listed files, and no others, under `root`. An archive's folder appears only when whole."""
    from filelock import FileLock

    for archive in archives:
        wanted = {path for path in paths if path.startswith(f"{archive.folder}/")}
        if all((root / path).is_file() for path in wanted):
            continue
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / ".lock"):
            if not all((root / path).is_file() for path in wanted):  # another process may have fetched them meanwhile
                _install(archive, wanted, root)
