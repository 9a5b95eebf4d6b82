"""The one gate for audio: decode in blocks, refuse what cannot be used, and level what can."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from twinvoice.corpora.manifest import Recording
from twinvoice.errors import TwinvoiceError

MAX_HOURS = 4
MIN_RATE, MAX_RATE = 8000, 384_000
MIN_SECONDS = 0.1
BLOCK_SAMPLES = 1 << 20
SILENCE_SECONDS = 0.02  # a constant run this long is digital silence
PAUSE_SECONDS = 1.0  # shorter silences still count towards a recording's length


class _AfterHeader(io.FileIO):
    """A file that seems to begin `offset` bytes in."""

    def __init__(self, path: str, offset: int) -> None:
        super().__init__(path)
        self.offset = offset
        self.seek(0)

    def seek(self, position: int, whence: int = io.SEEK_SET, /) -> int:
        return super().seek(position + self.offset * (whence == io.SEEK_SET), whence) - self.offset

    def tell(self) -> int:
        return super().tell() - self.offset


def _open(recording: Recording, stack: ExitStack) -> Any:
    if not Path(recording.path).is_file():
        raise TwinvoiceError(f"{recording.path}: no such file")
    pcm = recording.pcm
    if Path(recording.path).stat().st_size <= (pcm.offset if pcm else 0):
        raise TwinvoiceError(f"{recording.path}: the file is empty")
    if pcm is None:
        if recording.path.lower().endswith((".raw", ".pcm")):
            raise TwinvoiceError(f"{recording.path}: headerless audio needs corpus.pcm.rate")
        return stack.enter_context(
            soundfile.SoundFile(os.fsencode(recording.path) if os.name == "posix" else recording.path)
        )
    raw = stack.enter_context(_AfterHeader(recording.path, pcm.offset))
    return stack.enter_context(soundfile.SoundFile(raw, "r", pcm.rate, 1, "PCM_16", pcm.byte_order, "RAW"))


def _decode(recording: Recording) -> Iterator[tuple[np.ndarray, int]]:
    """Mono blocks, each with the file's sample rate."""
    path = recording.path
    try:
        with ExitStack() as stack:
            file = _open(recording, stack)
            rate = file.samplerate
            if not MIN_RATE <= rate <= MAX_RATE:
                raise TwinvoiceError(f"{path}: {rate} Hz is outside the limits, {MIN_RATE} to {MAX_RATE} Hz")
            first = round(recording.start * rate)
            last = file.frames if recording.end is None else round(recording.end * rate)
            if last > file.frames + rate / 2 or first > file.frames:
                raise TwinvoiceError(f"{path}: a segment runs past the end, at {file.frames / rate:.2f} s")
            if last - first > MAX_HOURS * 3600 * rate:
                raise TwinvoiceError(f"{path}: longer than the limit of {MAX_HOURS} hours; split it")
            if first:
                file.seek(first)
            for position in range(first, last, BLOCK_SAMPLES):
                block = file.read(min(BLOCK_SAMPLES, last - position), dtype="float32")
                if not np.isfinite(block).all():
                    raise TwinvoiceError(f"{path}: holds NaN or infinite samples")
                if len(block):
                    yield (block.mean(axis=1) if block.ndim > 1 else block), rate
    except soundfile.LibsndfileError as error:
        raise TwinvoiceError(
            f"{path}: cannot be decoded ({error.error_string.rstrip('.')}); convert it to WAV or FLAC"
        ) from error


def _without_silence(block: np.ndarray, rate: int) -> tuple[np.ndarray, int]:
    """The block less its digital silence, and how many of the removed samples were short pauses."""
    flat = np.abs(np.diff(block)) < 1e-9
    edges = np.flatnonzero(np.diff(flat, prepend=False, append=False)).reshape(-1, 2) + np.array([0, 1])
    runs = edges[edges[:, 1] - edges[:, 0] >= SILENCE_SECONDS * rate]
    if not len(runs):
        return block, 0
    lengths = runs[:, 1] - runs[:, 0]
    return np.concatenate(np.split(block, runs.ravel())[::2]), int(lengths[lengths < PAUSE_SECONDS * rate].sum())


def inspect(recording: Recording) -> Recording:
    """Decode a recording to its end, and fill in its rate, lengths and checksum."""
    checksum = hashlib.md5(usedforsecurity=False)
    total = sound = pauses = rate = 0
    for block, rate in _decode(recording):
        # As in a FLAC header, but wrapping round, so that float files on any scale stay distinct.
        checksum.update(np.rint(block * np.float32(32768)).astype(np.int64).astype("<i2").tobytes())
        kept, paused = _without_silence(block, rate)
        total, sound, pauses = total + len(block), sound + len(kept), pauses + paused
    if not total:
        raise TwinvoiceError(f"{recording.path}: holds no samples")
    if not sound:
        raise TwinvoiceError(f"{recording.path}: holds only silence")
    if sound < MIN_SECONDS * rate:
        raise TwinvoiceError(f"{recording.path}: too short, with {sound / rate:.3f} s of sound")
    return replace(
        recording,
        rate=rate,
        seconds=(sound + pauses) / rate,
        sound_seconds=sound / rate,
        pcm_md5=checksum.hexdigest(),
    )


def read_sound(recording: Recording, rate: int) -> Iterator[np.ndarray]:
    """Blocks of an inspected recording at `rate`, with no digital silence and no DC offset."""
    resampler = soxr.ResampleStream(recording.rate, rate, 1) if recording.rate != rate else None
    for block, own_rate in _decode(recording):
        sound = _without_silence(block, own_rate)[0]
        if len(sound):
            sound = sound - sound.mean()
            yield resampler.resample_chunk(sound) if resampler else sound
    if resampler:
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def resample(signal: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    return signal if rate == new_rate else soxr.resample(signal, rate, new_rate)


def level(signal: np.ndarray) -> np.ndarray:
    """Scale to an RMS of 0.1, so that no result depends on how loud a recording is."""
    power = float(np.square(signal).mean(dtype=np.float64))
    return signal * np.float32(0.1 / max(np.sqrt(power), 1e-20))
