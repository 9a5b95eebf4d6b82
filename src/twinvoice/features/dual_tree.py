"""Kingsbury's dual-tree complex wavelet transform (Sunitha and Chandra, Fig. 1).

Oracle of the compiled kernels: tests/features/test_wavelets.py::test_dual_tree_agrees_with_dtcwt_at_any_length
"""

import threading
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

import numpy as np

from twinvoice.compiled import compiled, inner
from twinvoice.errors import TwinvoiceError
from twinvoice.features.framing import as_signal

FirstFilters = Literal["near_sym_a", "near_sym_b", "antonini", "legall"]
LaterFilters = Literal["qshift_a", "qshift_b", "qshift_c", "qshift_d", "qshift_06"]
FIRST_FILTERS, FILTERS = "near_sym_b", "qshift_b"
MAX_LEVELS = 32
_BLOCK = 512
_MOST_TAPS = 32  # of any filter
_TAPS_LOCK = threading.Lock()  # dtcwt shares one open file between callers


@inner()
def _mirrored(index: int, length: int) -> int:
    index %= 2 * length
    return index if index < length else 2 * length - 1 - index


@compiled(allocates=False, fastmath=True)
def _first_level(x: np.ndarray, h0: tuple, h1: tuple, low: np.ndarray, high: np.ndarray, edge: np.ndarray) -> None:
    """Odd-length filters, undecimated: even outputs form one tree and odd outputs the other."""
    n, reach = len(x), max(len(h0), len(h1)) // 2
    for start in range(0, n, _BLOCK):
        count = min(_BLOCK, n - start)
        if start >= reach and start + count + reach <= n:
            near = x[start - reach :]
        else:
            near = edge
            for i in range(count + 2 * reach):
                edge[i] = x[_mirrored(start + i - reach, n)]
        _convolve(near[reach - len(h0) // 2 :], h0, low[start : start + count])
        _convolve(near[reach - len(h1) // 2 :], h1, high[start : start + count])


@inner(fastmath=True)
def _convolve(x: np.ndarray, taps: tuple, out: np.ndarray) -> None:
    # Taps come as a tuple, so that this inner loop has a fixed length and the outer one is vectorised.
    for i in range(len(out)):
        total = taps[len(taps) - 1] * x[i]
        for j in range(1, len(taps)):
            total += taps[len(taps) - 1 - j] * x[i + j]
        out[i] = total


@compiled(allocates=False, fastmath=True)
def _later_level(x: np.ndarray, pad: int, taps: tuple, low: np.ndarray, high: np.ndarray, scratch: np.ndarray) -> None:
    """Quarter-shift filters on the interleaved trees, each decimated by two.

    `taps` holds the even and odd taps of h0b, h1b, h0a and h1a. Splitting the input into its four
    phases turns the strided sums into plain convolutions. `pad` samples are repeated at each end.
    """
    n, half = len(x), len(taps[0])
    phases, sums = scratch[:4], scratch[4:]
    for start in range(0, len(low) // 2, _BLOCK):
        count = min(_BLOCK, len(low) // 2 - start)
        first = 4 * start - 2 * half + 2
        span = count + half - 1
        if first >= pad and first + 4 * span <= n:
            near = x[first - pad :]
            for i in range(span):
                for phase in range(4):
                    phases[phase, i] = near[4 * i + phase]
        else:
            for i in range(4 * span):
                phases[i % 4, i // 4] = x[min(max(_mirrored(first + i, n + 2 * pad) - pad, 0), n - 1)]
        for k in range(8):
            _convolve(phases[k // 4 + 2 * (1 - k % 2)], taps[k], sums[k, :count])
        low_part, high_part = low[2 * start :], high[2 * start :]
        for i in range(count):
            low_part[2 * i] = sums[0, i] + sums[1, i]
            low_part[2 * i + 1] = sums[4, i] + sums[5, i]
            high_part[2 * i] = sums[6, i] + sums[7, i]
            high_part[2 * i + 1] = sums[2, i] + sums[3, i]


def read_taps(first_filters: str, filters: str, dtype: type) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """h0, g0, h1 and g1 of the first level, and h0a, h0b, g0a, g0b, h1a, h1b, g1a and g1b of the later ones.

    They are read from the dtcwt package, whose licence does not let us copy them.
    """
    from dtcwt.coeffs import biort, qshift

    for key, name, known in (
        ("first_filters", first_filters, get_args(FirstFilters)),
        ("filters", filters, get_args(LaterFilters)),
    ):
        if name not in known:
            raise TwinvoiceError(f"{key} must be one of {', '.join(known)}, not {name!r}")
    with _TAPS_LOCK:
        first, later = biort(first_filters), qshift(filters)
    return [taps.ravel().astype(dtype) for taps in first], [taps.ravel().astype(dtype) for taps in later]


@cache
def _taps(first_filters: str, filters: str, dtype: type) -> tuple[tuple, tuple, tuple]:
    """The analysis filters, as the kernels take them."""
    first, later = read_taps(first_filters, filters, dtype)
    h0, _, h1, _ = map(tuple, first)
    h0a, h0b, _, _, h1a, h1b, _, _ = map(tuple, later)
    return h0, h1, tuple(taps[parity::2] for taps in (h0b, h1b, h0a, h1a) for parity in (0, 1))


@dataclass(frozen=True, eq=False)
class Decomposition:
    """All that the transform gives: about two real numbers for each sample of the signal."""

    bands: list[np.ndarray]  # complex, finest first
    lowpass: np.ndarray  # real: what the last level leaves, with the two trees interleaved
    length: int  # of the signal, which the bands tell only to within a sample


def decompose(
    signal: np.ndarray, levels: int = 6, *, filters: str = FILTERS, first_filters: str = FIRST_FILTERS
) -> Decomposition:
    """The transform of a signal of any length, which `inverse_dual_tree.reconstruct` undoes.

    An odd length is made even by repeating the last sample. Single precision stays single.
    """
    if not 1 <= levels <= MAX_LEVELS:
        raise TwinvoiceError(f"levels must be from 1 to {MAX_LEVELS}, not {levels}")
    single = getattr(signal, "dtype", None) == np.float32
    real, complex_ = (np.float32, np.complex64) if single else (np.float64, np.complex128)
    h0, h1, later = _taps(first_filters, filters, real)
    x = as_signal(signal, real)
    length = len(x)
    if length % 2:
        x = np.append(x, x[-1])
    low, high = np.empty_like(x), np.empty_like(x)
    scratch = np.empty((12, _BLOCK + _MOST_TAPS), real)
    _first_level(x, h0, h1, low, high, scratch[0])
    bands = [high.view(complex_)]
    for _ in range(levels - 1):
        x, pad = low, len(low) % 4 // 2
        low, high = np.empty(len(x) // 2 + pad, real), np.empty(len(x) // 2 + pad, real)
        _later_level(x, pad, later, low, high, scratch)
        bands.append(high.view(complex_))
    return Decomposition(bands, low, length)


def dual_tree(
    signal: np.ndarray, levels: int = 6, *, filters: str = FILTERS, first_filters: str = FIRST_FILTERS
) -> list[np.ndarray]:
    """The complex sub-bands of `decompose`, finest first."""
    return decompose(signal, levels, filters=filters, first_filters=first_filters).bands
