"""Band energies of many short frames, in one compiled pass.

A library FFT works along one frame. Speech has thousands of short ones, so here each arithmetic step
is applied to `_LANES` frames side by side, which fills the processor's vector registers and keeps a
frame in cache from its window to its bands. It is three times faster, and agrees to rounding.

Oracle of the compiled kernels: tests/features/test_cepstra.py::test_band_energies_agree_with_numpys_fft
"""

from functools import cache

import numpy as np

from twinvoice.compiled import aligned_zeros, compiled, inner

_LANES = 32
_ROW = 2 * _LANES  # one complex value of every lane: the real parts, then the imaginary parts


@inner(fastmath=True)
def _radix_two(x: np.ndarray, y: np.ndarray, points: int) -> None:
    """The last pass of an odd number, which has no twiddles."""
    for j in range(points // 2):
        a, b, out = x[j * _ROW :], x[(j + points // 2) * _ROW :], y[2 * j * _ROW :]
        for i in range(_ROW):
            out[i], out[_ROW + i] = a[i] + b[i], a[i] - b[i]


@inner(fastmath=True)
def _radix_four(x: np.ndarray, y: np.ndarray, points: int, stage: int, twiddles: np.ndarray) -> None:
    """A pass of Pease's constant-geometry FFT, from `x` into `y`."""
    quarter = points // 4 * _ROW
    for j in range(points // 4):
        k = 2 * (j >> stage << stage)
        c1, s1, c2, s2 = twiddles[k, 0], twiddles[k, 1], twiddles[2 * k, 0], twiddles[2 * k, 1]
        c3, s3 = twiddles[3 * k, 0], twiddles[3 * k, 1]
        a, b, c, d = (
            x[j * _ROW :],
            x[j * _ROW + quarter :],
            x[j * _ROW + 2 * quarter :],
            x[j * _ROW + 3 * quarter :],
        )
        out = y[4 * j * _ROW :]
        for re in range(_LANES):
            im = re + _LANES
            pr, pi, qr, qi = a[re] + c[re], a[im] + c[im], a[re] - c[re], a[im] - c[im]
            ur, ui, vr, vi = b[re] + d[re], b[im] + d[im], b[im] - d[im], d[re] - b[re]
            out[re], out[im] = pr + ur, pi + ui
            out[_ROW + re], out[_ROW + im] = (pr - ur) * c2 - (pi - ui) * s2, (pr - ur) * s2 + (pi - ui) * c2
            out[2 * _ROW + re] = (qr + vr) * c1 - (qi + vi) * s1
            out[2 * _ROW + im] = (qr + vr) * s1 + (qi + vi) * c1
            out[3 * _ROW + re] = (qr - vr) * c3 - (qi - vi) * s3
            out[3 * _ROW + im] = (qr - vr) * s3 + (qi - vi) * c3


@inner(fastmath=True)
def _powers(x: np.ndarray, order: np.ndarray, twiddles: np.ndarray, real: bool, power: np.ndarray) -> None:
    """A real frame was transformed as a complex one of half the length; its bin comes from two of those."""
    for k in range(len(power)):
        z, mirror = x[order[k & (len(order) - 1)] * _ROW :], x[order[-k & (len(order) - 1)] * _ROW :]
        cos, sin = twiddles[k, 0], twiddles[k, 1]
        for re in range(power.shape[1]):
            im = re + _LANES
            odd_r, odd_i = z[im] + mirror[im], mirror[re] - z[re]
            xr = np.float32(0.5) * (z[re] + mirror[re] + odd_r * cos - odd_i * sin) if real else z[re]
            xi = np.float32(0.5) * (z[im] - mirror[im] + odd_r * sin + odd_i * cos) if real else z[im]
            power[k, re] = xr * xr + xi * xi


@inner(fastmath=True)
def _sum_bands(power: np.ndarray, bank: np.ndarray, entries: np.ndarray, sums: np.ndarray) -> None:
    """A product with the bank's few non-zero weights, whose bins and bands `entries` lists."""
    for entry in range(len(entries)):
        k, band = entries[entry, 0], entries[entry, 1]
        weight = bank[k, band]
        for lane in range(sums.shape[1]):
            sums[band, lane] += weight * power[k, lane]


@compiled(allocates=False, fastmath=True)
def _energies(
    values: np.ndarray,
    starts: np.ndarray,
    window: np.ndarray,
    real: bool,
    bank: np.ndarray,
    twiddles: np.ndarray,
    order: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    out: np.ndarray,
) -> None:
    x, y, power, sums, entries = scratch
    points, (bins, bands), used = len(order), bank.shape, 0
    for k in range(bins):
        for band in range(bands):
            if bank[k, band] != 0:
                entries[used, 0], entries[used, 1] = k, band
                used += 1
    for base in range(0, len(out), _LANES):
        for lane in range(0, _LANES, 4):
            n = base + lane
            a, b, c, d = values[starts[n] :], values[starts[n + 1] :], values[starts[n + 2] :], values[starts[n + 3] :]
            column = x[lane:]
            for i in range(len(window)):
                at, weight = i * _LANES, window[i]
                column[at], column[at + 1] = a[i] * weight, b[i] * weight
                column[at + 2], column[at + 3] = c[i] * weight, d[i] * weight
        padding = x[len(window) * _LANES :]
        for i in range(len(padding)):
            padding[i] = 0
        for stage in range(0, 64, 2):
            if points >> stage > 2:
                _radix_four(x, y, points, stage, twiddles)
            elif points >> stage > 1:
                _radix_two(x, y, points)
            else:
                break
            x, y = y, x
        _powers(x, order, twiddles, real, power)
        _sum_bands(power, bank, entries[:used], sums)
        frames = out[base : base + _LANES]
        for band in range(bands):
            for lane in range(len(frames)):
                frames[lane, band], sums[band, lane] = sums[band, lane], 0


@cache
def _tables(points: int) -> tuple[np.ndarray, np.ndarray]:
    """exp(-i pi k / points) as pairs, and where the passes leave each bin: in bit-reversed order."""
    twiddles = np.exp(-1j * np.pi * np.arange(2 * points) / points).astype(np.complex64)
    order = np.arange(points).reshape((2,) * (points.bit_length() - 1)).T.flatten()
    return twiddles.view(np.float32).reshape(-1, 2), order


def fft_length(frame_length: int) -> int:
    return 1 << (frame_length - 1).bit_length()


def band_energies(signal: np.ndarray, starts: np.ndarray, window: np.ndarray, bank: np.ndarray) -> np.ndarray:
    """Frames by bands: the power spectra of the windowed frames at `starts`, summed by `bank`.

    `bank` is bins by bands, and covers the first bins of a transform of `fft_length(len(window))`.
    """
    real, size = not np.iscomplexobj(signal), fft_length(len(window))
    if size < 2 or len(bank) > size // 2 + 1 or starts.min() < 0 or starts.max() + len(window) > len(signal):
        raise ValueError("the frames must lie inside the signal, and the bank below Nyquist")
    width = 1 if real else 2
    values = np.require(signal, np.float32 if real else np.complex64, ["C", "W"]).view(np.float32)
    window, bank = window.astype(np.float32).repeat(width), np.require(bank, np.float32, ["C", "W"])
    points, (bins, bands) = size * width // 2, bank.shape
    whole_lanes = np.zeros(len(starts) + -len(starts) % _LANES, np.intp)
    whole_lanes[: len(starts)] = starts * width
    x, y = aligned_zeros((2, points * _ROW), values.dtype)
    power, sums = aligned_zeros((bins, _LANES), values.dtype), aligned_zeros((bands, _LANES), values.dtype)
    scratch = x, y, power, sums, np.empty((bank.size, 2), np.uint32)
    out = np.empty((len(starts), bands), np.float32)
    _energies(values, whole_lanes, window, real, bank, *_tables(points), scratch, out)
    return out
