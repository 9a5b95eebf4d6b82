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


def spectra(samples: np.ndarray, rate: int, stride: int = 1) -> np.ndarray:
    """Frames by steps of frequency: the energies of every `stride`th frame."""
    length = round(_FRAME_SECONDS * rate)
    frames = samples[: len(samples) // length * length].reshape(-1, length)[::stride]
    transformed = np.fft.rfft(frames * np.blackman(length).astype(np.float32), norm="forward")
    steps = np.arange(transformed.shape[1]) * rate // (length * STEP_HZ)
    return np.square(np.abs(transformed), dtype=float) @ (steps[:, None] == np.arange(_STEPS))


def spectrum(samples: np.ndarray, rate: int) -> np.ndarray:
    """The energy in each step of frequency, from a sample of the frames. Those of several blocks can be added."""
    stride = int(len(samples) / rate / _FRAME_SECONDS / _MOST_FRAMES) + 1
    return stride * spectra(samples, rate, stride).sum(axis=0)


def bandwidth(energies: np.ndarray, rate: int, *, cliff_db: float) -> int:
    """In hertz: the first edge of a `spectrum` past which all stays `cliff_db` under what came just before."""
    for edge in range(_LOWEST, min(_STEPS, rate // (2 * STEP_HZ)) - 1):
        if energies[edge + 1 :].max() < 10 ** (-cliff_db / 10) * energies[edge - _BELOW : edge].mean():
            return edge * STEP_HZ
    return rate // 2
