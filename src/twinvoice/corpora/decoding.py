"""The samples of one file, from FFmpeg by way of PyAV. A file is read whole, or named as damaged."""

import io
import re
from collections.abc import Generator, Iterator
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np

from twinvoice.corpora import containers
from twinvoice.corpora.manifest import Pcm
from twinvoice.errors import TwinvoiceError

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream, Packet
    from av.container import InputContainer

MAX_HOURS = 4
MIN_RATE, MAX_RATE = 8000, 384_000
_CHUNK_SAMPLES = 1 << 18
# Playlists, scripts and all else that can name another file or an address are absent from this list.
_CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,ircam,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,"
    "s16be,s16le,shn,voc,w64,wav,wv"
)
_OPTIONS = {
    "format_whitelist": _CONTAINERS,
    "protocol_whitelist": "none",
    "max_probe_packets": "1",  # searching a WAV file's samples for another format takes longer than reading them
    "max_size": "32768",  # of a packet of WAV
}
_STATE_THEIR_LENGTH = ("aiff", "matroska", "mov", "nistsphere")
_LENGTH_SLACK = 0.5  # seconds
_ID3_TAG = re.compile(rb"ID3[\x02-\x04]\0")


class Chunk(NamedTuple):
    samples: np.ndarray  # float32, channels by time
    rate: int
    start: Fraction  # seconds into the file


class _DamageError(Exception):
    """Its message says what is wrong with the file."""


class _From(io.FileIO):
    """A file that seems to begin `offset` bytes in."""

    def __init__(self, path: str, offset: int) -> None:
        super().__init__(path)
        self.offset = offset
        self.seek(0)

    def seek(self, position: int, whence: int = io.SEEK_SET, /) -> int:
        if whence == io.SEEK_SET:
            position += self.offset
        try:
            return super().seek(position, whence) - self.offset
        except OSError:  # a damaged header can ask for any position; FFmpeg expects a code
            return -1

    def tell(self) -> int:
        return super().tell() - self.offset


def _open(file: BinaryIO, pcm: Pcm | None) -> "InputContainer":
    import av

    options, layout = dict(_OPTIONS), None
    if pcm:
        options["sample_rate"] = str(pcm.rate)
        layout = "s16le" if pcm.byte_order == "little" else "s16be"
    elif containers.wav_goes_on(file):
        options["ignore_length"] = "1"
    file.seek(0)
    return av.open(file, "r", layout, container_options=options, metadata_errors="ignore")


class _Part:
    """A file, or one of several that were joined end to end."""

    def __init__(self, file: BinaryIO, container: "InputContainer") -> None:
        if not container.streams.audio:
            raise _DamageError("it has no sound track")
        self.file, self.container = file, container
        self.kind = container.format.name.split(",")[0]
        self.stream: AudioStream = container.streams.audio[0]
        if self.stream.codec_context is None:
            raise _DamageError("its codec is unknown")
        self.stream.codec_context.options = {"err_detect": "crccheck+explode" if self.kind == "flac" else "careful"}
        self.tick = float(self.stream.time_base or 0)
        self.first: Packet | None = None
        self.last: Packet | None = None
        self.next_file: int | None = None  # in bytes

    def seek(self, seconds: float) -> bool:
        """Go to `seconds` or just before, if this format can do so to the sample."""
        codec, stream = self.stream.codec_context.name, self.stream
        exact = self.kind == "flac" or (codec.startswith("pcm_") and len(self.container.streams) == 1)
        if not exact or stream.time_base != Fraction(1, stream.rate) or seconds / self.tick >= (stream.duration or 0):
            return False
        self.container.seek(int(seconds / self.tick), stream=stream)
        return True

    def _end_of(self, packet: "Packet") -> float:
        return ((packet.pts or 0) + (packet.duration or 0)) * self.tick

    def _refuse_a_hole(self, before: "Packet", packet: "Packet") -> None:
        """These formats find their place again after damage, so only the clock shows it."""
        lost = (packet.pts or 0) * self.tick - self._end_of(before)
        if self.kind == "matroska":  # the clock of a call also jumps when nobody speaks, but then no bytes are skipped
            skipped = (packet.pos or 0) - (before.pos or 0) - before.size
            hole = lost > 0.1 and skipped > 256 and len(self.container.streams) == 1
        else:
            hole = lost > (0.1 if self.kind == "ogg" else 0.001)
        if hole:
            raise _DamageError(f"{lost:.1f} s are missing at {self._end_of(before):.1f} s")

    def _packets(self) -> Iterator["Packet"]:
        import av

        try:
            for packet in self.container.demux(self.stream):
                if not packet.size:
                    continue
                if self.kind == "mp3" and (tag := _ID3_TAG.search(bytes(packet))) and not _is_mp3_frame(packet):
                    self.next_file = (packet.pos or 0) + tag.start()
                    return
                if self.last is not None and self.kind in ("flac", "ogg", "matroska"):
                    self._refuse_a_hole(self.last, packet)
                if self.first is None:
                    self.first = packet
                self.last = packet
                yield packet
        except av.FFmpegError:
            if not self._find_next_file():  # FFmpeg stops where a chained Ogg file changes its rate or codec
                raise
        else:
            self._find_next_file()

    def _find_next_file(self) -> bool:
        if self.last is not None:
            self.next_file = containers.next_file(self.file, self.kind, self.last.pos or 0)
        return self.next_file is not None

    def _stated_seconds(self) -> float:
        if self.kind not in _STATE_THEIR_LENGTH:
            return 0.0
        if self.stream.duration:
            return self.stream.duration * self.tick
        return (self.container.duration or 0) / 1e6 if len(self.container.streams) == 1 else 0.0

    def frames(self) -> Iterator["AudioFrame"]:
        import av

        decoder, unreadable = self.stream.codec_context, None
        for packet in self._packets():
            if unreadable is not None:
                raise _DamageError(f"it is unreadable at {unreadable:.1f} s")
            try:
                yield from decoder.decode(packet)
            except av.FFmpegError:
                unreadable = (packet.pts or 0) * self.tick
        yield from decoder.decode(None)
        if self.first is None or self.last is None:
            return
        # Padding, a tag or part of a sample may follow the sound; anywhere else, a last packet is sound.
        broken_end = unreadable is not None and self.kind != "mp3" and not decoder.name.startswith("pcm_")
        reached = self._end_of(self.last)
        ends_early = reached + _LENGTH_SLACK < self._stated_seconds() < MAX_HOURS * 3600
        if broken_end or ends_early or containers.is_cut_off(self.file, self.kind, self.first.pos or 0):
            raise _DamageError(f"it is cut off at {reached:.1f} s")


def _is_mp3_frame(packet: "Packet") -> bool:
    return bytes(packet).startswith(b"\xff")


def _as_floats(pieces: list[np.ndarray], channels: int, planar: bool) -> np.ndarray:
    joined = np.concatenate(pieces, axis=1)
    samples = (joined if planar else joined.reshape(-1, channels).T).astype(np.float32, copy=False)
    if joined.dtype == np.uint8:
        samples -= 128
    if joined.dtype.kind != "f":
        samples *= np.float32(2.0 ** (1 - 8 * joined.itemsize))
    return samples


def _chunks(frames: Iterator["AudioFrame"], position: Fraction | None) -> Generator[Chunk, None, Fraction]:
    """Frames gathered into chunks. Returns where they end; with no `position`, the first frame gives it."""
    for (rate, channels, form), run in groupby(frames, lambda f: (f.rate, f.layout.nb_channels, f.format.name)):
        pieces, length = [], 0
        for frame in run:
            if position is None:
                position = Fraction(frame.pts or 0, rate)
            pieces.append(frame.to_ndarray())
            length += frame.samples
            if length >= _CHUNK_SAMPLES:
                yield Chunk(_as_floats(pieces, channels, form.endswith("p")), rate, position)
                pieces, length, position = [], 0, position + Fraction(length, rate)
        if pieces and position is not None:
            yield Chunk(_as_floats(pieces, channels, form.endswith("p")), rate, position)
            position += Fraction(length, rate)
    return position or Fraction(0)


def _parts(path: str, pcm: Pcm | None, start: float) -> Iterator[Chunk]:
    offset, position = pcm.offset if pcm else 0, Fraction(0)
    while True:
        with _From(path, offset) as file, _open(file, pcm) as container:
            part = _Part(file, container)
            moved = start > 0 and position == 0 and part.seek(start)
            position = yield from _chunks(part.frames(), None if moved else position)
        if not part.next_file:
            return
        offset += part.next_file


def _check_file(path: str, pcm: Pcm | None) -> None:
    if not Path(path).is_file():
        raise TwinvoiceError(f"{path}: no such file")
    size = Path(path).stat().st_size - (pcm.offset if pcm else 0)
    if size <= 0:
        raise TwinvoiceError(f"{path}: the file is empty")
    if pcm is None and path.lower().endswith((".raw", ".pcm")):
        raise TwinvoiceError(f"{path}: headerless audio needs corpus.pcm.rate")


def decode(path: str, pcm: Pcm | None = None, start: float = 0.0) -> Generator[Chunk, None, None]:
    """The first sound track of a file, from `start` seconds or earlier. Rate and channels may change on the way."""
    import av

    _check_file(path, pcm)
    try:
        for chunk in _parts(path, pcm, start):
            if not MIN_RATE <= chunk.rate <= MAX_RATE:
                raise TwinvoiceError(f"{path}: {chunk.rate} Hz is outside the limits, {MIN_RATE} to {MAX_RATE} Hz")
            yield chunk
    except _DamageError as error:
        raise TwinvoiceError(f"{path}: damaged, and cannot be decoded: {error}") from error
    except av.FFmpegError as error:
        raise TwinvoiceError(f"{path}: damaged or not audio, and cannot be decoded ({error.strerror})") from error
    except OSError as error:
        raise TwinvoiceError(f"{path}: cannot be read ({error.strerror})") from error
