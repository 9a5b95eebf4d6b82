"""Test conditions: which speech is used, and what is done to it. Training audio is never touched."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from twinvoice.corpora.audio import level, resample
from twinvoice.corpora.manifest import CROSS, DEV, TEST, TRAIN
from twinvoice.corpora.takes import Take

Change = Callable[[np.ndarray, int, np.random.Generator], np.ndarray]


def telephone(signal: np.ndarray, rate: int, _rng: np.random.Generator) -> np.ndarray:
    """300 to 3,400 Hz, sampled at 8 kHz in 8-bit mu-law, then brought back to `rate`."""
    import librosa
    from scipy.signal import butter, sosfilt

    line = sosfilt(butter(4, (300, 3400), "bandpass", fs=8000, output="sos"), resample(signal, rate, 8000))
    coded = librosa.mu_compress(line / np.abs(line).max(), mu=255, quantize=False)
    line = librosa.mu_expand(np.round(coded * 127) / 127, mu=255, quantize=False)
    return resample(line.astype(np.float32), 8000, rate)


def add_noise(signal: np.ndarray, _rate: int, rng: np.random.Generator, *, snr_db: float) -> np.ndarray:
    """White Gaussian noise, `snr_db` below the mean power of the segment."""
    scale = np.sqrt(np.mean(signal**2)) * 10 ** (-snr_db / 20)
    return signal + np.float32(scale) * rng.standard_normal(len(signal), np.float32)


def shorten(signal: np.ndarray, rate: int, _rng: np.random.Generator, *, seconds: float) -> np.ndarray:
    """The middle of the segment."""
    start = max(0, (len(signal) - round(seconds * rate)) // 2)
    return signal[start : start + round(seconds * rate)]


@dataclass(frozen=True)
class Condition:
    role: str
    change: Change | None = None

    def segments(self, take: Take) -> Iterator[np.ndarray]:
        rng = np.random.default_rng(int(take.checksum[:16], 16))
        for signal in take.segments():
            yield level(self.change(signal, take.rate, rng)) if self.change else signal


CONDITIONS = {
    TRAIN: Condition(TRAIN),
    "matched": Condition(TEST),
    "cross_chapter": Condition(CROSS),
    "development": Condition(DEV),
    "telephone": Condition(TEST, telephone),
    **{f"noise_{snr}db": Condition(TEST, partial(add_noise, snr_db=snr)) for snr in (20, 10, 0)},
    **{f"short_{seconds}s": Condition(TEST, partial(shorten, seconds=seconds)) for seconds in (3, 1)},
}
