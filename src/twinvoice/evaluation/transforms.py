"""Properties of a wavelet transform, measured on training speech."""

import numpy as np

from twinvoice.corpora.audio import resample
from twinvoice.corpora.manifest import TRAIN
from twinvoice.corpora.segmentation import Corpus, Speaker
from twinvoice.features.wavelets import SubBandSpectra
from twinvoice.parallel import each

_SHIFTS = 16
_EXCERPTS = 8


def _variation(front_end: SubBandSpectra, signal: np.ndarray) -> float:
    length, period = front_end.frame, 1 << front_end.levels
    starts = np.linspace(0, len(signal) - length, _EXCERPTS).astype(int)
    excerpts = np.array([signal[start : start + length] * np.hanning(length) for start in starts])
    margin = 16 * period  # silence between excerpts, longer than the filters reach
    energies = []
    for shift in (step * (period // _SHIFTS + 1) % period for step in range(_SHIFTS)):
        placed = np.pad(excerpts, ((0, 0), (margin + shift, margin - shift + -length % period)))
        bands = front_end.sub_bands(placed.ravel())
        energies.append([np.sum(np.abs(band.reshape(_EXCERPTS, -1)) ** 2, axis=1) for band in bands])
    return float(np.mean(np.std(energies, axis=0) / np.maximum(np.mean(energies, axis=0), 1e-30)))


def shift_variation(front_end: SubBandSpectra, corpus: Corpus) -> list[float]:
    """For each speaker, how much sub-band energy varies as speech is delayed.

    Tapered excerpts of one frame are moved through the period of the coarsest level. The figure is the
    standard deviation of a level's energy over its mean, averaged over levels and excerpts.
    """

    def measure(speaker: Speaker) -> float:
        return _variation(front_end, resample(next(speaker.takes[TRAIN].segments()), corpus.rate, front_end.rate))

    return each(measure, corpus.speakers)
