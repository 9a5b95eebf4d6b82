"""The one gate for audio: measure a recording, refuse what cannot be used, and level what can."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby

import numpy as np
import soxr

from twinvoice.corpora.bandwidth import bandwidth, spectrum
from twinvoice.corpora.decoding import MIN_RATE as MIN_RATE
from twinvoice.corpora.manifest import Recording
from twinvoice.corpora.spans import Block, FileReader, read_each
from twinvoice.errors import TwinvoiceError

MIN_SECONDS = 0.1
SILENCE_SECONDS = 0.02  # a constant run this long is digital silence
_LOWER_RATES = ((5000, MIN_RATE), (6000, 11025))  # for sound that stops below so many hertz
_CLIFF_DB = 36  # more than a muffled microphone gives, since one speaker can set the rate for all
_NARROW_SHARE = 0.25  # of some recordings, whose bandwidth stands for them all
PAUSE_SECONDS = 1.0  # shorter silences still count towards a recording's length


def _silences(block: Block) -> np.ndarray:
    """The start and the stop of each run of digital silence, in samples."""
    flat = np.abs(np.diff(block.samples)) < 1e-9
    edges = np.flatnonzero(np.diff(flat, prepend=False, append=False)).reshape(-1, 2) + np.array([0, 1])
    return edges[edges[:, 1] - edges[:, 0] >= SILENCE_SECONDS * block.rate]


def measure(recording: Recording, blocks: Iterable[Block]) -> Recording:
    """The recording with the rate, lengths, silences, bandwidth and checksum of its blocks."""
    checksum = hashlib.md5(usedforsecurity=False)
    total = sound = pauses = Fraction(0)  # seconds
    rates, silences, spectra = set(), [], []
    for block in blocks:
        samples, rate = block
        # As in a FLAC header, but wrapping round, so that float files on any scale stay distinct.
        checksum.update(np.rint(samples * np.float32(32768)).astype(np.int64).astype("<i2").tobytes())
        runs = _silences(block)
        lengths = runs[:, 1] - runs[:, 0]
        silences += [(start, stop) for start, stop in (float(total) + runs / rate).round(6).tolist()]
        total += Fraction(len(samples), rate)
        sound += Fraction(len(samples) - int(lengths.sum()), rate)
        pauses += Fraction(int(lengths[lengths < PAUSE_SECONDS * rate].sum()), rate)
        rates.add(rate)
        spectra.append(spectrum(samples, rate))
    if not total:
        raise TwinvoiceError(f"{recording.where}: holds no samples")
    if sound <= 0:
        raise TwinvoiceError(f"{recording.where}: holds only silence")
    if float(sound) < MIN_SECONDS:
        raise TwinvoiceError(f"{recording.where}: too short, with {float(sound):.3f} s of sound")
    return replace(
        recording,
        rate=min(rates),
        seconds=float(sound + pauses),
        sound_seconds=float(sound),
        silences=tuple(silences),
        bandwidth=bandwidth(np.sum(spectra, axis=0), min(rates), cliff_db=_CLIFF_DB),
        pcm_md5=checksum.hexdigest(),
    )


def inspect(recording: Recording) -> Recording:
    """Decode a recording to its end, and fill in what `measure` finds."""
    return measure(recording, FileReader([recording]).blocks(0))


def _sound(blocks: Iterable[Block], own_rate: int, rate: int) -> Iterator[np.ndarray]:
    resampler = soxr.ResampleStream(own_rate, rate, 1) if own_rate != rate else None
    for block in blocks:
        runs = _silences(block)
        sound = np.concatenate(np.split(block.samples, runs.ravel())[::2]) if len(runs) else block.samples
        if len(sound):
            sound = sound - sound.mean()
            yield resampler.resample_chunk(sound) if resampler else sound
    if resampler:
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _without(pauses: Sequence[Sequence[float]], pieces: Iterable[np.ndarray], rate: int) -> Iterator[np.ndarray]:
    edges, position = np.rint(np.ravel(pauses) * rate).astype(int), 0
    for piece in pieces:
        yield np.concatenate(np.split(piece, np.clip(edges - position, 0, len(piece)))[::2]) if pauses else piece
        position += len(piece)


def read_sound(recordings: Sequence[Recording], rate: int) -> Iterator[np.ndarray]:
    """Blocks of the recordings, end to end, at `rate`, with no digital silence, no `pauses` and no DC offset."""
    for recording, blocks in zip(recordings, read_each(recordings), strict=True):
        runs = groupby(blocks, lambda block: block.rate)
        yield from _without(recording.pauses, (x for own_rate, run in runs for x in _sound(run, own_rate, rate)), rate)


def true_rate(recordings: Sequence[Recording]) -> int:
    """The lowest sample rate of the recordings; or less, if a good share of their sound would fit a lower one."""
    widths, seconds = [each.bandwidth for each in recordings], [each.seconds for each in recordings]
    width = np.quantile(widths, _NARROW_SHARE, weights=seconds, method="inverted_cdf")
    return min([each.rate for each in recordings] + [rate for limit, rate in _LOWER_RATES if 0 < width < limit])


def resample(signal: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    return signal if rate == new_rate else soxr.resample(signal, rate, new_rate)


def level(signal: np.ndarray) -> np.ndarray:
    """Scale to an RMS of 0.1, so that no result depends on how loud a recording is."""
    power = float(np.square(signal).mean(dtype=np.float64))
    return signal * np.float32(0.1 / max(np.sqrt(power), 1e-20))
