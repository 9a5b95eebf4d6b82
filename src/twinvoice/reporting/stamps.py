"""A stamp inside each image file says which figure it is and what it was drawn from. No viewer shows it."""

import hashlib
import json
import re
import struct
import zlib
from dataclasses import asdict, dataclass

from twinvoice.schema import build

_STAMP = re.compile(rb"twinvoice-stamp (\{[ -~]*\})\n")
_PNG_END = b"\0\0\0\0IEND"
_PDF_END = b"startxref"


@dataclass(frozen=True)
class Source:
    """What all figures of a report share."""

    data: str  # a checksum of the corpus, scores and results
    parameters: dict[str, str]  # a checksum of each section
    figures: list[str]  # their names, so that the others miss one that is deleted


@dataclass(frozen=True)
class Stamp:
    name: str  # the file's path in the report
    title: str
    source: Source
    image: str  # the SHA-256 of the file without this stamp

    def fits(self, image: bytes) -> bool:
        return self.image == hashlib.sha256(image).hexdigest()


def _is_png(image: bytes) -> bool:
    return image.startswith(b"\x89PNG")


def _wrapped(line: bytes, image: bytes) -> bytes:
    """As a PNG's text chunk, or a PDF's comment."""
    if not _is_png(image):
        return b"%" + line
    chunk = b"tEXtComment\0" + line
    return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))


def stamped(image: bytes, name: str, title: str, source: Source) -> bytes:
    """The stamp goes just before the file's ending, where it moves nothing that the file points to."""
    stamp = Stamp(name, title, source, hashlib.sha256(image).hexdigest())
    line = f"twinvoice-stamp {json.dumps(asdict(stamp))}\n".encode()
    place = image.rindex(_PNG_END if _is_png(image) else _PDF_END)
    return image[:place] + _wrapped(line, image) + image[place:]


def unstamped(content: bytes) -> tuple[Stamp | None, bytes]:
    """The file's stamp, if it has a readable one, and the file without it."""
    if not (found := _STAMP.search(content)):
        return None, content
    try:
        stamp = build(Stamp, json.loads(found[1]), "stamp")
    except ValueError:
        return None, content
    return stamp, content.replace(_wrapped(found[0], content), b"", 1)
