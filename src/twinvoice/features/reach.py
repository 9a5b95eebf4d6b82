"""The bandwidth of a clip, in the form of frames, so that it is stored and cut like any other feature."""

from dataclasses import dataclass

import numpy as np

from twinvoice.corpora.bandwidth import STEP_HZ, bandwidth, spectra
from twinvoice.features.framing import FrontEnd

_CLIFF_DB = 25  # low, since taking one clip for narrower than it is costs little
_LINE_HZ = 3500


def _sounds_like_a_line(energies: np.ndarray) -> bool:
    """Whether the speech lacks both bass and treble. Noise, or a gentle filter, can hide the cliff of a telephone."""

    def levels(low_hz: int, high_hz: int) -> tuple[float, float]:
        """The band's steady background, and its peaks."""
        steady, peak = np.quantile(energies[:, low_hz // STEP_HZ : high_hz // STEP_HZ].mean(axis=1), (0.3, 0.97))
        return float(steady), float(peak)

    (rumble, bass), (_, vowels) = levels(0, 250), levels(250, 750)
    (_, upper), (hiss, treble), (_, top) = levels(2000, 3250), levels(4500, 7000), levels(6000, 7500)
    only_hiss = treble < 1.7 * hiss < upper / 3  # in louder noise, any speech has lost its treble
    falls_away = treble < upper / 50 and top < upper / 1000  # a child at a dull microphone keeps some of the top
    return bass - rumble < vowels / 10 and (only_hiss or falls_away)


@dataclass(frozen=True, kw_only=True)
class Reach(FrontEnd):
    """Every frame holds one value: the whole signal's bandwidth in hertz."""

    @property
    def frames_per_second(self) -> float:
        return 10

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        count = max(1, round(len(signal) / self.rate * self.frames_per_second))
        energies = spectra(signal, self.rate)
        hertz = bandwidth(energies.sum(axis=0), self.rate, cliff_db=_CLIFF_DB)
        if len(energies) and _sounds_like_a_line(energies):
            hertz = min(hertz, _LINE_HZ)
        return np.full((count, 1), hertz, np.float32)
