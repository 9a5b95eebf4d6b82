"""What else was heard with some speech: nothing, steady noise or a crowd."""

from dataclasses import dataclass

import numpy as np

_NOISY_CLARITY = (-0.2, 0.42)
_DIN_CLARITY = (-0.45, -0.2)
_CROWDED_CLARITY, _CROWDED_SWING = (0.2, 0.4), (1.7, 2.3)


@dataclass(frozen=True)
class Surroundings:
    """Two signs for each of some clips. Both are logarithms of variances over time.

    Clean speech has a clarity of about 0.6 and a swing of 2.8. Under white noise its clarity is -0.15 at 10 dB and
    -0.45 at 0 dB. Babble at 10 dB leaves it clear, but with a swing of 1.5.
    """

    clarity: np.ndarray  # of the spectrum's broad shape, which steady noise stills
    swing: np.ndarray  # of the level, which any sound between the words evens out

    @property
    def noisy(self) -> np.ndarray:
        """This share, `crowded` and `clean` add up to 1."""
        return np.interp(self.clarity, _NOISY_CLARITY, (1, 0))

    @property
    def crowded(self) -> np.ndarray:
        clear, even = np.interp(self.clarity, _CROWDED_CLARITY, (0, 1)), np.interp(self.swing, _CROWDED_SWING, (1, 0))
        return (1 - self.noisy) * clear * even

    @property
    def clean(self) -> np.ndarray:
        return 1 - self.noisy - self.crowded

    @property
    def din(self) -> np.ndarray:
        """From 0 for noise that is well below the speech, to 1 for noise as loud."""
        return np.interp(self.clarity, _DIN_CLARITY, (1, 0))

    @property
    def from_noise(self) -> np.ndarray:
        """The squared distance from speech in loud noise, in units of its spread."""
        return ((self.clarity + 0.35) / 0.35) ** 2

    @property
    def from_crowd(self) -> np.ndarray:
        return ((self.clarity - 0.55) / 0.25) ** 2 + ((self.swing - 1.4) / 0.7) ** 2
