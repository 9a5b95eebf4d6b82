"""The bandwidth of a clip, in the form of frames, so that it is stored and cut like any other feature."""

from dataclasses import dataclass

import numpy as np

from twinvoice.corpora.bandwidth import bandwidth, spectrum
from twinvoice.features.framing import FrontEnd

_CLIFF_DB = 25  # low, since taking one clip for narrower than it is costs little


@dataclass(frozen=True, kw_only=True)
class Reach(FrontEnd):
    """Every frame holds one value: the whole signal's bandwidth in hertz."""

    @property
    def frames_per_second(self) -> float:
        return 10

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        count = max(1, round(len(signal) / self.rate * self.frames_per_second))
        hertz = bandwidth(spectrum(signal, self.rate), self.rate, cliff_db=_CLIFF_DB)
        return np.full((count, 1), hertz, np.float32)
