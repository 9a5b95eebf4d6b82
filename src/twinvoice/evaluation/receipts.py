"""A receipt is a small file that DVC tracks in place of a large archive, which it would take long to hash.

It holds a checksum of the archive's content, so it changes just when the archive does.
"""

import zipfile
from pathlib import Path

from twinvoice.errors import TwinvoiceError
from twinvoice.storage import Archive, digest, write_text

_SUFFIX = ".receipt"


def _checksum(archive: Path) -> str:
    """Of the checksums that the archive lists for its members, each of which is compared when it is read."""
    with zipfile.ZipFile(archive) as opened:
        return digest([(member.filename, member.file_size, member.CRC) for member in opened.infolist()])


def write_receipt(archive: Path) -> None:
    write_text(archive.with_suffix(_SUFFIX), _checksum(archive))


def _has_its_receipt(archive: Path) -> bool:
    try:
        return archive.with_suffix(_SUFFIX).read_text() == _checksum(archive)
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False


def open_with_receipt(archive: Path, kind: str) -> Archive:
    if not _has_its_receipt(archive):
        raise TwinvoiceError(f"{archive}: missing, damaged or not the one on its receipt; `dvc repro` makes it again")
    return Archive(archive, kind)


def withdraw_false_receipts(work: Path) -> None:
    """Of archives that are gone, or were touched since. DVC then finds an output missing, and reruns its stage."""
    for receipt in work.glob(f"*/*{_SUFFIX}"):
        archive = receipt.with_suffix(".npz")
        if not _has_its_receipt(archive) or archive.stat().st_mtime_ns > receipt.stat().st_mtime_ns:
            receipt.unlink()
