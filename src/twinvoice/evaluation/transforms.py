"""Properties of a wavelet transform, measured on training speech."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from twinvoice.corpora.audio import resample
from twinvoice.corpora.manifest import TRAIN
from twinvoice.corpora.segmentation import Corpus, Speaker
from twinvoice.evaluation.timing import seconds_for
from twinvoice.features.dual_tree import decompose
from twinvoice.features.inverse_dual_tree import reconstruct
from twinvoice.features.wavelets import Dtcwt, SubBandSpectra
from twinvoice.parallel import each

_SHIFTS = 16
_EXCERPTS = 8
_REPEATS = 10
LONGER = 64


@dataclass(frozen=True)
class TransformFacts:
    """The last three are measured for the dual tree only."""

    shift_variation: list[float]  # for each speaker
    redundancy: list[float] = field(default_factory=list)  # for each speaker: real numbers kept for each sample
    fidelity_db: list[float] = field(default_factory=list)  # for each speaker: signal over error of reconstruction
    cost_growth: list[float] = field(default_factory=list)  # for each repeat: time a sample, of LONGER s over 1 s


def shift_variation(front_end: SubBandSpectra, signal: np.ndarray) -> float:
    """How much sub-band energy varies as speech is delayed.

    Tapered excerpts of one frame are moved through the period of the coarsest level. The figure is the
    standard deviation of a level's energy over its mean, averaged over levels and excerpts.
    """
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


def _both_ways(front_end: Dtcwt, signal: np.ndarray) -> tuple[float, float]:
    """The numbers kept for each sample, and the signal's ratio in decibels to the error of its reconstruction."""
    signal, filters = signal.astype(float), {"filters": front_end.filters, "first_filters": front_end.first_filters}
    parts = decompose(signal, front_end.levels, **filters)
    numbers = 2 * sum(map(len, parts.bands)) + len(parts.lowpass)
    error = np.sum((reconstruct(parts, **filters) - signal) ** 2)
    return numbers / len(signal), float(10 * np.log10(np.sum(signal**2) / max(error, 1e-300)))


def _cost_growth(front_end: SubBandSpectra, signal: np.ndarray) -> list[float]:
    short = np.resize(signal, front_end.rate)
    long = np.tile(short, LONGER)
    return [
        seconds_for(partial(front_end.sub_bands, long)) / LONGER / seconds_for(partial(front_end.sub_bands, short))
        for _ in range(_REPEATS)
    ]


def measure(front_end: SubBandSpectra, corpus: Corpus) -> TransformFacts:
    """On each speaker's first training segment."""

    def first_segment(speaker: Speaker) -> np.ndarray:
        return resample(next(speaker.takes[TRAIN].segments()), corpus.rate, front_end.rate)

    signals = each(first_segment, corpus.speakers)
    variation = each(partial(shift_variation, front_end), signals)
    if not isinstance(front_end, Dtcwt):
        return TransformFacts(variation)
    redundancy, fidelity = map(list, zip(*each(partial(_both_ways, front_end), signals), strict=True))
    return TransformFacts(variation, redundancy, fidelity, _cost_growth(front_end, signals[0]))
