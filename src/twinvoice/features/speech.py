"""Where a signal holds speech.

Sound counts if it rises above the background and lies near a voice. A voice has a row of harmonics,
which noise and tones lack, and a spectrum that keeps changing, which that of a hum does not. Every
test is a ratio within a few seconds of sound, so none depends on the level.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from twinvoice.corpora.audio import resample
from twinvoice.features.framing import as_signal

STEPS_PER_SECOND = 100  # of the mask
PAUSE_MARGIN = 30  # steps that are kept at either end of a pause, where only pauses are left out

# Frames are 40 ms long and 20 ms apart. Spans of time below are in frames.
_RATE, _HOP = 16000, 320
_WINDOW = np.hamming(2 * _HOP).astype(np.float32)
_BIN_HZ = _RATE // len(_WINDOW)
_PIECE, _CONTEXT = 3000, 300  # a long signal is judged a minute at a time, with its surroundings

# The background
_BLOCK = 5  # frames averaged to measure it
_STEADY_BLOCKS = 15  # whatever lasts this long belongs to it
_BAND_EDGES = np.array([100, 400, 800, 1500, 2500, 4000, 7500]) // _BIN_HZ
_BANDS = np.diff(np.arange(_BAND_EDGES[-1])[:, None] < _BAND_EDGES).astype(np.float32)  # bins by bands
_RISE = 2 + 7 / np.sqrt(np.diff(_BAND_EDGES))  # a ratio of powers that noise seldom reaches; more in narrow bands

# A voice
_VOICE_BINS = np.arange(100, 3500, _BIN_HZ) // _BIN_HZ
_VOICE = slice(_VOICE_BINS[0], _VOICE_BINS[-1] + 1)
_PERIODS = np.arange(2, 14.5, 0.125) / 1000  # in seconds: pitches from 70 to 500 Hz
_COMBS = np.cos(2 * np.pi * np.outer(_VOICE_BINS * _BIN_HZ, _PERIODS)).astype(np.float32)
_NEIGHBOURS = np.abs(_VOICE_BINS[:, None] - _VOICE_BINS) <= 7
_ENVELOPE = (_NEIGHBOURS / _NEIGHBOURS.sum(axis=0)).astype(np.float32)  # smooths harmonics away
_HARMONIC_RANGE = 10 ** (-30 / 10)  # below a frame's strongest bin, down to the window's side lobes
_PEAK_HEIGHT = 1.5  # in natural logarithms of power; steady noise reaches it in few bins
_LEAST_PEAKS = 3  # telephone tones have one or two
_LEAST_HARMONICITY = 1.4  # the fit to a comb; a clean vowel has about 4
_LEAST_PERSISTENCE = 0.25  # the correlation of the harmonics 40 ms apart
_LEAST_VOICED = 3  # frames within `_NEAR`
_LEAST_CHANGE = 0.15  # from 0, if the harmonics never move, to 1

# Speech
_NEAR = 100  # how far it may lie from a voiced frame
_RANGE = 10 ** (-36 / 10)  # how far it may fall below the loudest such frame
_BRIDGE = 5  # a gap of up to twice this, such as a stop consonant, is kept
_MARGIN = 2  # kept on either side, for weak beginnings and ends


def _sum_around(values: np.ndarray, reach: int) -> np.ndarray:
    """For each row, the sum of the rows within `reach` of it."""
    totals = np.zeros((len(values) + 2 * reach + 1, *values.shape[1:]))
    totals[reach + 1 : reach + 1 + len(values)] = values
    np.cumsum(totals, axis=0, out=totals)
    return totals[2 * reach + 1 :] - totals[: len(values)]


def _running(pick: np.ufunc, values: np.ndarray, span: int) -> np.ndarray:
    """The least or the greatest of every `span` rows in a row. Each pass doubles the rows covered."""
    covered = 1
    while covered < span:
        step = min(covered, span - covered)
        values, covered = pick(values[:-step], values[step:]), covered + step
    return values


def _widen(mask: np.ndarray, reach: int) -> np.ndarray:
    return _sum_around(mask, reach) > 0


def _spectra(signal: np.ndarray) -> np.ndarray:
    """Frames by bins: the power around each hop of the signal."""
    scaled = signal / max(np.abs(signal).max(), np.finfo(np.float32).tiny)
    padded = np.pad(scaled - scaled.mean(), (_HOP // 2, _HOP // 2 + -len(signal) % _HOP))
    frames = sliding_window_view(padded, len(_WINDOW))[::_HOP]
    spectra = np.fft.rfft(frames * _WINDOW, norm="ortho")[:, : _BAND_EDGES[-1]]
    return spectra.real**2 + spectra.imag**2


def _background(power: np.ndarray) -> np.ndarray:
    """Frames by bins: the most power that is kept up throughout some long stretch around the frame."""
    last = max(len(power) // _BLOCK - 1, 0) * _BLOCK  # its block also takes the frames that are left over
    blocks = np.vstack([power[:last].reshape(-1, _BLOCK, power.shape[1]).mean(axis=1), power[last:].mean(axis=0)])
    blocks[:, 1:-1] = (blocks[:, :-2] + blocks[:, 1:-1] + blocks[:, 2:]) / 3
    span = min(_STEADY_BLOCKS, len(blocks))
    least = _running(np.minimum, blocks, span)
    steady = _running(np.maximum, np.pad(least, ((span - 1, span - 1), (0, 0))), span)
    block_of_frame = np.minimum(np.arange(len(power)) // _BLOCK, len(blocks) - 1)
    return (steady + np.float32(1e-12))[block_of_frame]


def _heights(power: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Frames by the bins of a voice: the log spectrum, from 0 where the background or a strong peak hides it."""
    power, background = power[:, _VOICE], background[:, _VOICE]
    floor = np.maximum(2 * background, _HARMONIC_RANGE * power.max(axis=1, keepdims=True))
    return np.log(np.maximum(power / floor, 1))


def _ripple(heights: np.ndarray, *, damping: float) -> np.ndarray:
    """Each frame less its envelope, at unit length. One that is faint beside `damping` stays shorter."""
    ripple = heights - heights @ _ENVELOPE
    return ripple / (np.sqrt(np.vecdot(ripple, ripple))[:, None] + damping)


def _harmonic(heights: np.ndarray) -> np.ndarray:
    """Frames with several evenly spaced peaks, which the frames on either side have too."""
    inner = heights[:, 1:-1]
    peaks = np.sum((inner > heights[:, :-2]) & (inner > heights[:, 2:]) & (inner > _PEAK_HEIGHT), axis=1)
    several = _sum_around(peaks >= _LEAST_PEAKS, 1) == 3

    ripple = np.pad(_ripple(heights, damping=1), ((1, 1), (0, 0)))
    persistence = np.vecdot(ripple[:-2], ripple[2:])  # these frames share no sample, so noise gives about 0

    fit = ripple @ _COMBS  # frames by periods
    gliding = np.maximum(np.maximum(fit[:, :-2], fit[:, 1:-1]), fit[:, 2:])  # the period may move by a step
    harmonicity = np.minimum(np.minimum(gliding[:-2], fit[1:-1, 1:-1]), gliding[2:]).max(axis=1)
    return several & (persistence > _LEAST_PERSISTENCE) & (harmonicity > _LEAST_HARMONICITY)


def _voiced(heights: np.ndarray) -> np.ndarray:
    """Harmonic frames that have others near them, not all of one shape."""
    frames, voiced = np.flatnonzero(_harmonic(heights)), np.zeros(len(heights), bool)
    shapes = _ripple(np.maximum(heights[frames] - 1, 0), damping=1e-6)  # less 1, or noise would make a hum change
    totals = np.cumsum(np.insert(shapes, 0, 0, axis=0), axis=0, dtype=float)
    first, stop = np.searchsorted(frames, [frames - _NEAR, frames + _NEAR + 1])
    count, near = stop - first, totals[stop] - totals[first]
    agreement = np.sqrt(np.vecdot(near, near))  # equals the count if all are alike
    voiced[frames] = (count >= _LEAST_VOICED) & (agreement < (1 - _LEAST_CHANGE) * count)
    return voiced


def _speech_frames(signal: np.ndarray) -> np.ndarray:
    power = _spectra(signal)
    background = _background(power)
    voiced = _voiced(_heights(power, background))

    bands, steady = power @ _BANDS, background @ _BANDS
    voice_power = np.where(voiced, bands.sum(axis=1), 0)
    loudest = _running(np.maximum, np.pad(voice_power, _NEAR), 2 * _NEAR + 1)
    risen = _sum_around(bands, 1) > _RISE * _sum_around(steady, 1)
    audible = (risen & (bands > _RANGE * loudest[:, None])).any(axis=1)

    speech = audible & _widen(voiced, _NEAR)
    bridged = ~_widen(~_widen(speech, _BRIDGE), _BRIDGE)
    return _widen(bridged, _MARGIN)


def near_speech(mask: np.ndarray) -> np.ndarray:
    """Leaves out only the middle of pauses, and so picks much the same steps in noise as in quiet."""
    return _widen(mask, PAUSE_MARGIN)


def speech_mask(signal: np.ndarray, rate: int) -> np.ndarray:
    """For each whole 10 ms of a mono signal, whether it is speech.

    A whisper has no voice, and a single vowel may not change enough. Music can pass for speech.
    """
    steps = len(signal) * STEPS_PER_SECOND // rate
    if not steps:
        return np.zeros(0, bool)
    signal = resample(as_signal(signal, np.float32), rate, _RATE)
    pieces = []
    for start in range(0, len(signal), _PIECE * _HOP):
        first = max(start - _CONTEXT * _HOP, 0)
        frames = _speech_frames(signal[first : start + (_PIECE + _CONTEXT) * _HOP])
        pieces.append(frames[(start - first) // _HOP :][:_PIECE])
    return np.concatenate(pieces).repeat(_HOP * STEPS_PER_SECOND // _RATE)[:steps]
