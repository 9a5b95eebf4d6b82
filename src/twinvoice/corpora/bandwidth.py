"""How high a recording's sound really reaches, whatever its sample rate says.

A telephone line, a coder or an earlier, lower sample rate ends the spectrum at a cliff. Speech by itself only slopes.
"""

import numpy as np

STEP_HZ = 250
_STEPS = 32  # up to 8 kHz, above which nothing is measured
_LOWEST = 12  # no cliff is looked for below 3 kHz
_BELOW = 5  # steps under a cliff that it is measured against
_FRAME_SECONDS = 0.032
_MOST_FRAMES = 64  # of a block


def spectrum(samples: np.ndarray, rate: int) -> np.ndarray:
    """The energy in each step of frequency. Those of several blocks can be added."""
    length = round(_FRAME_SECONDS * rate)
    frames = samples[: len(samples) // length * length].reshape(-1, length)
    stride = len(frames) // _MOST_FRAMES + 1
    transformed = np.fft.rfft(frames[::stride] * np.blackman(length).astype(np.float32), norm="forward")
    steps = np.arange(transformed.shape[1]) * rate // (length * STEP_HZ)
    return stride * np.bincount(steps, np.sum(np.abs(transformed) ** 2, axis=0, dtype=float), _STEPS)[:_STEPS]


def bandwidth(energies: np.ndarray, rate: int, *, cliff_db: float) -> int:
    """In hertz: the first edge of a `spectrum` past which all stays `cliff_db` under what came just before."""
    for edge in range(_LOWEST, min(_STEPS, rate // (2 * STEP_HZ)) - 1):
        if energies[edge + 1 :].max() < 10 ** (-cliff_db / 10) * energies[edge - _BELOW : edge].mean():
            return edge * STEP_HZ
    return rate // 2
