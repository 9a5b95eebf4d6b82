"""A user's own embedding, as in docs/own-methods.md."""

import numpy as np
from scipy.fft import dct


def embed(signal: np.ndarray, rate: int) -> np.ndarray:
    frames = np.lib.stride_tricks.sliding_window_view(signal, 512)[:: rate // 100]
    power = np.abs(np.fft.rfft(frames * np.hanning(512))[:, 1:]) ** 2
    cepstra = dct(np.log(power.reshape(len(power), 64, -1).sum(axis=2) + 1e-10), norm="ortho")[:, 1:21]
    return np.concatenate([cepstra.mean(axis=0), cepstra.std(axis=0)])
