"""An exponential that numba can vectorise, which the C library's is not.

numba's cache does not notice a change here, so delete __pycache__ in this folder after one.
"""

from collections.abc import Callable
from math import factorial, log
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

LOWEST = -60.0  # smaller arguments give exp(LOWEST): as good as zero, and never a slow subnormal


def exp_negative(x: Any) -> Any:
    """exp(x) for x <= 0, to the precision of x's type."""
    return np.exp(max(x, LOWEST))


@overload(exp_negative, jit_options={"fastmath": {"contract", "nnan", "nsz"}, "forceinline": True})
def _compile(x: Any) -> Callable:
    real: Any
    whole: Any
    real, whole, bits, bias, degree = (
        (np.float32, np.int32, 23, 127, 6) if x == types.float32 else (np.float64, np.int64, 52, 1023, 11)
    )
    lowest, log2e, rounder = real(LOWEST), real(1 / log(2)), real(1.5 * 2**bits + bias)
    ln2_high, ln2_low = real(0.693359375), real(log(2) - 0.693359375)
    series = tuple(real(1 / factorial(k)) for k in range(degree, -1, -1))

    def compiled(x: Any) -> Any:
        # exp(x) = 2^n exp(r). Adding `rounder` leaves the exponent field of 2^n in the low bits.
        x = x if x > lowest else lowest
        shifted = real(x * log2e + rounder)
        n = shifted - rounder
        r = x - n * ln2_high - n * ln2_low
        value = series[0]
        for k in range(1, len(series)):
            value = value * r + series[k]
        return value * whole(shifted.view(whole) << bits).view(real)

    return compiled
