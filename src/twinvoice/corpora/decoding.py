"""The samples of one file, from FFmpeg by way of PyAV. A file is read whole, or named as damaged."""

import io
import re
from collections.abc import Generator, Iterator
from fractions import Fraction
from itertools import groupby
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, cast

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
    # FFmpeg searches the first packets of a WAV file for another format, which takes longer than reading them all.
    "max_probe_packets": "1",
    "max_size": "8192",
}
_SAMPLE_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}
_STATE_THEIR_LENGTH = ("aiff", "matroska", "mov", "nistsphere")
_LENGTH_SLACK = 0.2  # seconds


class Chunk(NamedTuple):
    samples: np.ndarray  # float32, channels by time
    rate: int
    start: Fraction  # seconds into the file


class _UnusableError(Exception):
    """Its message says what is wrong with the file."""


def too_long(where: str) -> TwinvoiceError:
    return TwinvoiceError(f"{where}: longer than the limit of {MAX_HOURS} hours; split it")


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
    return av.open(file, "r", layout, container_options=options, metadata_errors="ignore")


class _Part:
    """A file, or one of several that were joined end to end."""

    def __init__(self, file: BinaryIO, container: "InputContainer") -> None:
        if not container.streams.audio:
            raise _UnusableError("has no sound track")
        self.file, self.container = file, container
        self.kind = container.format.name.split(",")[0]
        if self.kind == "ogg" and containers.ogg_is_damaged(file):
            raise _UnusableError("damaged: a part of it is cut off or fails its checksum")
        self.stream: AudioStream = container.streams.audio[0]
        if self.stream.codec_context is None:
            raise _UnusableError("cannot be decoded, as its codec is unknown; convert it to WAV or FLAC")
        if self.kind == "flac":
            self.stream.codec_context.options = {"err_detect": "crccheck+explode"}
        self.stream.codec_context.thread_count = 1  # files are read side by side instead
        self.tick = float(self.stream.time_base or 0)
        self.moved = False  # by `seek`
        self.first: Packet | None = None
        self.last: Packet | None = None
        self.next_file: int | None = None  # in bytes

    @property
    def certain_seconds(self) -> float:
        """The length that the size of an uncompressed file proves; zero for any other file."""
        if not self.stream.codec_context.name.startswith("pcm_") or len(self.container.streams) > 1:
            return 0.0
        return 8 * (self.container.size or 0) / (self.stream.bit_rate or inf)

    def seek(self, seconds: float) -> bool:
        """Go to `seconds` or just before, if this format can do so to the sample."""
        codec, stream = self.stream.codec_context.name, self.stream
        exact = self.kind == "flac" or (codec.startswith("pcm_") and len(self.container.streams) == 1)
        if not exact or stream.time_base != Fraction(1, stream.rate) or seconds / self.tick >= (stream.duration or 0):
            return False
        self.container.seek(int(seconds / self.tick), stream=stream)
        self.moved = True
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
            hole = lost > 0.001
        if hole:
            raise _UnusableError(f"damaged: {lost:.1f} s are missing at {self._end_of(before):.1f} s")

    def _packets(self) -> Iterator["Packet"]:
        import av

        try:
            for packet in self.container.demux(self.stream):
                if not packet.size:
                    continue
                if self.kind == "mp3" and (skip := containers.after_mp3_tag(bytes(packet))) is not None:
                    after = (packet.pos or 0) + skip
                    self.next_file = after if containers.has_more(self.file, after) else None
                    return
                if self.last is not None and self.kind in ("flac", "matroska"):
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
        if self.stream.duration:
            return self.stream.duration * self.tick
        if clock := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", self.stream.metadata.get("DURATION", "")):  # Matroska
            return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
        return (self.container.duration or 0) / 1e6 if len(self.container.streams) == 1 else 0.0

    def _lacks_an_end(self, first: "Packet", last: "Packet") -> bool:
        stated, reached = self._stated_seconds(), self._end_of(last)
        if self.kind == "flac":  # its true last frame is a short one, and then the header is simply wrong
            starts_late = stated > 0 and not self.moved and bool(first.pts)
            return starts_late or (reached + 0.001 < stated and last.duration == first.duration and last is not first)
        if self.kind in _STATE_THEIR_LENGTH:
            return reached + _LENGTH_SLACK < stated < MAX_HOURS * 3600
        return containers.is_cut_off(self.file, self.kind, first.pos or 0)

    def frames(self) -> Iterator["AudioFrame"]:
        import av

        decoder, unreadable = self.stream.codec_context, None
        for packet in self._packets():
            if unreadable is not None:
                raise _UnusableError(f"damaged: it cannot be decoded at {unreadable:.1f} s")
            try:
                yield from decoder.decode(packet)
            except av.FFmpegError:
                unreadable = (packet.pts or 0) * self.tick
        yield from decoder.decode(None)
        if self.first is None or self.last is None:
            return
        # Padding, a tag or part of a sample may follow the sound; anywhere else, a last packet is sound.
        broken_end = unreadable is not None and self.kind != "mp3" and not decoder.name.startswith("pcm_")
        if broken_end or self._lacks_an_end(self.first, self.last):
            raise _UnusableError(f"damaged: it is cut off, or cannot be decoded after {self._end_of(self.last):.1f} s")


def _as_floats(frames: list["AudioFrame"]) -> np.ndarray:
    """Frames of one format, channels by time. This is several times faster than their own `to_ndarray`."""
    form, channels = frames[0].format, frames[0].layout.nb_channels
    dtype = np.dtype(_SAMPLE_TYPES[form.packed.name])
    width = 1 if form.is_planar else channels
    pieces = [
        [np.frombuffer(cast(bytes, plane), dtype, frame.samples * width) for plane in frame.planes] for frame in frames
    ]
    planes = [np.concatenate(plane, dtype=np.float32) for plane in zip(*pieces, strict=True)]
    samples = np.stack(planes) if len(planes) > 1 else planes[0].reshape(-1, channels).T
    if dtype == np.uint8:
        samples -= 128
    if dtype.kind != "f":
        samples *= np.float32(2.0 ** (1 - form.bits))
    return samples


def _batches(frames: Iterator["AudioFrame"]) -> Iterator[list["AudioFrame"]]:
    for _, run in groupby(frames, lambda frame: (frame.rate, frame.layout.nb_channels, frame.format.name)):
        batch, length = [], 0
        for frame in run:
            batch.append(frame)
            length += frame.samples
            if length >= _CHUNK_SAMPLES:
                yield batch
                batch, length = [], 0
        if batch:
            yield batch


def _parts(path: str, pcm: Pcm | None, start: float, whole: bool) -> Iterator[Chunk]:
    offset, position = pcm.offset if pcm else 0, Fraction(0)
    while True:
        with _From(path, offset) as file, _open(file, pcm) as container:
            part = _Part(file, container)
            if whole and part.certain_seconds > MAX_HOURS * 3600:
                raise too_long(path)
            moved = start > 0 and position == 0 and part.seek(start)
            for batch in _batches(part.frames()):
                samples, rate = _as_floats(batch), batch[0].rate
                if moved:
                    position, moved = Fraction(batch[0].pts or 0, rate), False
                yield Chunk(samples, rate, position)
                position += Fraction(samples.shape[1], rate)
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


def decode(path: str, pcm: Pcm | None = None, start: float = 0.0, whole: bool = False) -> Generator[Chunk, None, None]:
    """The first sound track of a file, from `start` seconds or earlier. Rate and channels may change on the way.

    If the `whole` file is to be one recording, a file that is plainly too long for that is refused at once.
    """
    import av

    _check_file(path, pcm)
    try:
        for chunk in _parts(path, pcm, start, whole):
            if not MIN_RATE <= chunk.rate <= MAX_RATE:
                raise TwinvoiceError(f"{path}: {chunk.rate} Hz is outside the limits, {MIN_RATE} to {MAX_RATE} Hz")
            yield chunk
    except _UnusableError as error:
        raise TwinvoiceError(f"{path}: {error}") from error
    except av.FFmpegError as error:
        raise TwinvoiceError(f"{path}: damaged or not audio, and cannot be decoded ({error.strerror})") from error
    except OSError as error:
        raise TwinvoiceError(f"{path}: cannot be read ({error.strerror})") from error
