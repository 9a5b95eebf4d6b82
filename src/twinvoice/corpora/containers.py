"""What FFmpeg passes over in silence: a file that was cut off, and one that goes on after its stated end.

Each function looks at the bytes of an open file, and leaves its position as it was.
"""

import io
import re
import zlib
from typing import BinaryIO

_UNKNOWN_SIZE = 0x7FFF0000  # a program that writes WAV to a pipe states this size or a larger one
_SLACK = 1024  # bytes by which the writers of sound files miscount
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}|ID3.|TAG.", re.DOTALL)
_XING_SIZE = re.compile(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)
_LONGEST_MP3_FRAME = 1441
_LONGEST_OGG_PAGE = 65_307
_MP3_TAG = re.compile(rb"ID3[\x02-\x04]\0|APETAGEX.{4}(?P<size>.{4})", re.DOTALL)
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_OGG_FIRST_PAGE = b"OggS\0\x02"


def _read(file: BinaryIO, position: int, count: int) -> bytes:
    resume = file.tell()  # FFmpeg may be reading the same file
    file.seek(max(position, 0))
    data = file.read(count + min(position, 0))
    file.seek(resume)
    return data


def _size(file: BinaryIO) -> int:
    resume, size = file.tell(), file.seek(0, io.SEEK_END)
    file.seek(resume)
    return size


def wav_end(file: BinaryIO) -> int | None:
    """Where a WAV header says that the samples end. None if it does not say, or this is no WAV file."""
    if _read(file, 0, 4) != b"RIFF":
        return None
    position = 12
    while _CHUNK_NAME.match(header := _read(file, position, 8)):
        size = int.from_bytes(header[4:], "little")
        position += 8 + size + size % 2
        if header.startswith(b"data"):
            return position if 0 < size < _UNKNOWN_SIZE else None
    return None


def _begins_a_chunk(file: BinaryIO, position: int) -> bool:
    header = _read(file, position, 8)
    fits = header.startswith((b"ID3", b"TAG")) or position + int.from_bytes(header[4:], "little") <= _size(file)
    return fits and _CHUNK_NAME.match(header) is not None


def wav_goes_on(file: BinaryIO) -> bool:
    """Whether samples follow the stated end, as when a recorder stopped before updating the header."""
    end = wav_end(file)
    if end is None or _size(file) < end + _SLACK:
        return False
    return not (_begins_a_chunk(file, end) or _begins_a_chunk(file, end - 1))  # not all writers pad to an even size


def is_cut_off(file: BinaryIO, container: str, first_packet: int) -> bool:
    """Whether a WAV or MP3 file has fewer bytes than it says."""
    size = _size(file)
    if container == "wav":
        return (wav_end(file) or 0) > size + _SLACK
    if container == "mp3":
        stated = _XING_SIZE.search(_read(file, first_packet - _LONGEST_MP3_FRAME, _LONGEST_MP3_FRAME))
        return stated is not None and int.from_bytes(stated[1], "big") > size + _SLACK
    return False


def _ogg_checksum(page: bytes) -> bytes:
    """Ogg's CRC is zlib's with the order of bits reversed, and with no inversion."""
    blanked = page[:22] + bytes(4) + page[26:]
    reflected = zlib.crc32(blanked.translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return reflected.to_bytes(4, "big").translate(_REVERSED_BITS)


def ogg_is_damaged(file: BinaryIO) -> bool:
    """Whether a page fails its checksum, or something else stands where a page is due."""
    position, ended = 0, False
    while (header := _read(file, position, 27 + 255)).startswith(b"OggS") and len(header) >= 27:
        page = _read(file, position, 27 + header[26] + sum(header[27 : 27 + header[26]]))
        if _ogg_checksum(page) != page[22:26]:
            return True
        position, ended = position + len(page), bool(page[5] & 4)
    return bool(header) and not ended


def after_mp3_tag(packet: bytes) -> int | None:
    """If this is a tag and no frame of sound: the bytes from its start to where another MP3 file may begin."""
    tag = None if packet.startswith(b"\xff") else _MP3_TAG.search(packet)
    if tag is None:
        return None
    if tag["size"] is None:  # ID3 opens a file, and FFmpeg reads it there
        return tag.start()
    is_header = packet[tag.start() + 23 : tag.start() + 24] == b"\xa0"
    return tag.start() + 32 + (int.from_bytes(tag["size"], "little") if is_header else 0)


def has_more(file: BinaryIO, position: int) -> bool:
    """Whether more than a tag or some padding follows `position`."""
    return _size(file) > position + _SLACK


def next_file(file: BinaryIO, container: str, last_packet: int) -> int | None:
    """Where another WAV or Ogg file begins, after the last packet that FFmpeg could read."""
    if container == "wav" and (end := wav_end(file)):
        found = re.search(rb"RIFF.{4}WAVE", _read(file, end - 1, _SLACK), re.DOTALL)
        return end - 1 + found.start() if found else None
    if container == "ogg":
        index = _read(file, last_packet + 1, 3 * _LONGEST_OGG_PAGE).find(_OGG_FIRST_PAGE)
        return last_packet + 1 + index if index >= 0 else None
    return None
