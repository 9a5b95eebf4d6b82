"""An exponential that numba can vectorise, which the C library's is not.

Oracle of the compiled kernel: tests/models/test_kernels.py::test_the_exponential_is_numpys
"""

from collections.abc import Callable
from math import factorial, log

import numpy as np
from numba import types
from numba.extending import overload

from twinvoice.compiled import ORDERED_MATH

LOWEST = -60.0  # smaller arguments give exp(LOWEST): as good as zero, and never a slow subnormal


def exp_negative(x: float) -> float:
    """exp(x) for x <= 0, to the precision of x's type."""
    return np.exp(max(x, LOWEST))


@overload(exp_negative, jit_options={"fastmath": ORDERED_MATH, "forceinline": True})
def _compile(x: float) -> Callable[[float], float]:
    """numba passes the type of `x` here, and wants the same signature as that of the function returned."""
    single = x == types.float32
    real: Callable = np.float32 if single else np.float64
    whole: Callable = np.int32 if single else np.int64
    bits, bias, degree = (23, 127, 6) if single else (52, 1023, 11)
    lowest, log2e, rounder = real(LOWEST), real(1 / log(2)), real(1.5 * 2**bits + bias)
    ln2_high, ln2_low = real(0.693359375), real(log(2) - 0.693359375)
    series = tuple(real(1 / factorial(k)) for k in range(degree, -1, -1))

    def compiled(x: float) -> float:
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
