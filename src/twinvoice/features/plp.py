"""Perceptual linear prediction (Hermansky, 1990), on a Bark or a mel bank."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.features.cepstra import FilterBank
from twinvoice.features.framing import FLOOR
from twinvoice.features.spectra import fft_length
from twinvoice.schema import Count, Range


def equal_loudness(hertz: np.ndarray) -> np.ndarray:
    """The ear's weighting of power near 40 dB."""
    w2 = (2 * np.pi * np.asarray(hertz, float)) ** 2
    return (w2 + 56.8e6) * w2**2 / ((w2 + 6.3e6) ** 2 * (w2 + 0.38e9))


def bark_bank(hertz: np.ndarray, filters: int, top: float = 1.0) -> np.ndarray:
    """Bins by filters: critical bands, flat for one Bark, with skirts of 10 and 25 dB a Bark."""
    bark = 6 * np.arcsinh(hertz / 600)
    offset = bark[:, None] - np.linspace(0, 6 * np.arcsinh(top * hertz[-1] / 600), filters + 2)[1:-1]
    curve = 10 ** np.minimum(0, np.minimum(offset + 0.5, -2.5 * (offset - 0.5)))
    return np.where((offset >= -2.5) & (offset <= 1.3), curve, 0)


def levinson(autocorrelation: np.ndarray) -> np.ndarray:
    """From lags 0 to p by frames, the p by frames coefficients of x[n] ~ sum of a[k] x[n - k - 1]."""
    a = np.zeros_like(autocorrelation[1:])
    error = autocorrelation[0].copy()
    for i in range(len(a)):
        reflection = (autocorrelation[i + 1] - np.einsum("kf,kf->f", a[:i], autocorrelation[i:0:-1])) / error
        a[:i] -= reflection * a[:i][::-1]
        a[i] = reflection
        error *= 1 - reflection**2
    return a


def all_pole_cepstra(a: np.ndarray) -> np.ndarray:
    """Cepstra 1 to p of 1 / (1 - sum of a[k] z^-(k + 1)), in the layout of `levinson`."""
    cepstra = a.copy()
    for n in range(1, len(a)):
        cepstra[n] += np.einsum("k,kf,kf->f", np.arange(1, n + 1) / (n + 1), cepstra[:n], a[:n][::-1])
    return cepstra


@dataclass(frozen=True, kw_only=True)
class Plp(FilterBank):
    """Cepstra of an all-pole model of the auditory spectrum. `scale="mel"` gives MF-PLP."""

    scale: Literal["bark", "mel"] = "bark"
    order: Count = 12
    preemphasis: Annotated[float, Range(0, 1)] = 0.0  # the equal-loudness curve does this job

    def design_bank(self) -> np.ndarray:
        if self.order > self.filters:
            raise TwinvoiceError(f"order: {self.order} needs at least as many filters, not {self.filters}")
        hertz = np.fft.rfftfreq(fft_length(self.frame_length), 1 / self.rate)
        bank = super().design_bank() if self.scale == "mel" else bark_bank(hertz, self.filters, self.top)
        return (bank * equal_loudness(hertz @ bank / bank.sum(axis=0))).astype(np.float32)

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        loudness = np.exp(np.log(self.energies(signal) + FLOOR) / 3).T.astype(np.float64)
        # The bands at zero and at Nyquist copy their neighbours.
        inverse = np.fft.irfft(np.eye(self.filters)[np.r_[0, : self.filters, -1]], axis=0)[: self.order + 1]
        cepstra = all_pole_cepstra(levinson(inverse @ loudness))
        # Weighting by quefrency evens out the variances, which a Euclidean codebook needs.
        return np.ascontiguousarray(cepstra.T * np.arange(1, self.order + 1), np.float32)
