"""A sketch of a recording's sound that outlasts codecs, gain, colouring, reverberation and noise.

It marks where the harmonics of the voice set in. The same words said twice do so at other moments and
pitches, while an echo only follows an onset and a microphone only tilts the spectrum.
"""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from twinvoice.corpora.spans import Block

_RATE = 4000
_FRAME, _HOP = 256, 80
FRAMES_PER_SECOND = _RATE // _HOP
_BINS = slice(10, 106)  # 156 to 1,640 Hz
BINS = _BINS.stop - _BINS.start
_WINDOW = np.hanning(_FRAME).astype(np.float32)
_FLOOR = 1.0  # of the mean magnitude; weaker sound is left to noise and echoes
_LAG = 3  # frames over which a rise is measured
_MARKED, _PEAK = 0.25, 0.7  # the least rise, in nepers, of a mark and of a peak
_APART = 3  # frames and bins within which a peak is the greatest rise


@dataclass(frozen=True)
class Fingerprint:
    marks: np.ndarray  # frames by bins, packed eight to a byte: where the spectrum has just risen
    times: np.ndarray  # the frame of each peak among the rises, in order
    bins: np.ndarray  # and its bin

    def __len__(self) -> int:
        return len(self.marks)


def _spread(values: np.ndarray, reach: int) -> np.ndarray:
    """The greatest value within `reach` rows of each."""
    greatest = values.copy(order="K")
    for step in range(1, reach + 1):
        np.maximum(greatest[step:], values[:-step], out=greatest[step:])
        np.maximum(greatest[:-step], values[step:], out=greatest[:-step])
    return greatest


def _sketch(signal: np.ndarray) -> Fingerprint:
    frames = sliding_window_view(signal, _FRAME)[::_HOP]
    magnitudes = np.abs(np.fft.rfft(frames * _WINDOW)[:, _BINS])
    usual = magnitudes.mean(axis=0)
    levels = np.log(magnitudes + (_FLOOR * (usual + usual.mean()) + np.float32(1e-20)))
    rises = np.zeros_like(levels)
    rises[_LAG:] = levels[_LAG:] - levels[:-_LAG]
    peaks = (rises > _PEAK) & (rises == _spread(_spread(rises, _APART).T, _APART).T)
    times, bins = np.nonzero(peaks)
    return Fingerprint(np.packbits(rises > _MARKED, axis=1), times.astype(np.int32), bins.astype(np.int8))


class Listener:
    """Builds the fingerprint of the blocks that pass through `hear`."""

    def __init__(self) -> None:
        self._held = np.zeros(0, np.float32)
        self._sketches = [Fingerprint(np.zeros((0, BINS // 8), np.uint8), np.zeros(0, np.int32), np.zeros(0, np.int8))]

    def hear(self, block: Block) -> Block:
        self._held = np.concatenate([self._held, soxr.resample(block.samples, block.rate, _RATE, "LQ")])
        if len(self._held) >= _FRAME:
            self._sketches.append(_sketch(self._held))
            self._held = self._held[len(self._sketches[-1]) * _HOP :]
        return block

    def fingerprint(self) -> Fingerprint:
        starts = np.cumsum([0, *map(len, self._sketches[:-1])], dtype=np.int32)
        return Fingerprint(
            np.concatenate([sketch.marks for sketch in self._sketches]),
            np.concatenate([sketch.times + start for sketch, start in zip(self._sketches, starts, strict=True)]),
            np.concatenate([sketch.bins for sketch in self._sketches]),
        )
