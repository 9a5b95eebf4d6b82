"""The inverse of the dual-tree complex wavelet transform, in plain NumPy."""

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.features.dual_tree import FILTERS, FIRST_FILTERS, Decomposition, read_taps


def _interleaved(band: np.ndarray) -> np.ndarray:
    """The real and the imaginary parts in turn: one tree each."""
    return np.column_stack([band.real, band.imag]).ravel()


def _filtered(x: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """By an odd number of taps, with no delay."""
    return np.convolve(np.pad(x, len(taps) // 2, "symmetric"), taps, "valid")


def _upsampled(tree: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """A zero after each coefficient, then the filter, less its delay."""
    spaced = np.zeros(2 * len(tree), tree.dtype)
    spaced[::2] = tree
    delay = len(taps) // 2 - 1
    return np.convolve(spaced, taps)[delay : delay + len(spaced)]


def _later_level(low: np.ndarray, high: np.ndarray, taps: list[np.ndarray]) -> np.ndarray:
    """The low band of the level before. Each tree is an ordinary two-band synthesis with its own filters."""
    _, _, g0a, g0b, _, _, g1a, g1b = taps
    margin = len(g0a)  # even, so each tree keeps its places; mirrored, each tree continues as the other
    low, high = np.pad(low, margin, "symmetric"), np.pad(high, margin, "symmetric")
    tree_b = _upsampled(low[0::2], g0b) + _upsampled(high[1::2], g1b)
    tree_a = _upsampled(low[1::2], g0a) + _upsampled(high[0::2], g1a)
    return np.column_stack([tree_b, tree_a]).ravel()[2 * margin : -2 * margin]


def _check_sizes(decomposition: Decomposition) -> None:
    size, expected = decomposition.length, []
    for _ in decomposition.bands:
        size = (size + 1) // 2
        expected.append((size,))
    shapes = [band.shape for band in decomposition.bands]
    if not shapes or shapes != expected or decomposition.lowpass.shape != (2 * size,):
        raise TwinvoiceError(f"decomposition: its sizes are not those of a signal of {decomposition.length} samples")


def reconstruct(
    decomposition: Decomposition, *, filters: str = FILTERS, first_filters: str = FIRST_FILTERS
) -> np.ndarray:
    """The signal that `decompose` was given, with the same filters."""
    _check_sizes(decomposition)
    low, highs = decomposition.lowpass, [_interleaved(band) for band in decomposition.bands]
    (_, g0, _, g1), later = read_taps(first_filters, filters, np.result_type(low, np.float32).type)
    for level in range(len(highs) - 1, 0, -1):
        low = _later_level(low, highs[level], later)
        if len(low) > len(highs[level - 1]):  # `decompose` had repeated a sample at each end
            low = low[1:-1]
    return (_filtered(low, g0) + _filtered(highs[0], g1))[: decomposition.length]
