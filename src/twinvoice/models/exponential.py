"""An exponential that numba can vectorise, which the C library's is not.

Oracle of the compiled kernel: tests/models/test_kernels.py::test_the_exponential_is_numpys
"""

from math import factorial, log

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature

from twinvoice.models.lanes import Lanes, Typed, Values, instruction

LOWEST = -60.0  # smaller arguments give exp(LOWEST): as good as zero, and never a slow subnormal
_LN2_HIGH = 0.693359375  # so few bits of log(2) that its whole multiples are exact


@instruction
def exp_negative(_: object, x: types.Float | Lanes) -> Typed:
    """exp(x) for x <= 0, to the precision of x, which is a number or lanes. The caller must keep the order of sums."""
    single = (x.real if isinstance(x, Lanes) else x) == types.float32
    width, bits, bias, degree = (32, 23, 127, 6) if single else (64, 52, 1023, 11)

    def write(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        real = values[0].type  # calling a type makes a constant, the same in every lane
        whole = ir.VectorType(ir.IntType(width), x.count) if isinstance(x, Lanes) else ir.IntType(width)

        def multiply_add(a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
            return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

        bounded = builder.select(builder.fcmp_ordered(">", values[0], real(LOWEST)), values[0], real(LOWEST))
        # exp(x) = 2^n exp(r). Adding `rounder` leaves the exponent field of 2^n in the low bits.
        rounder = real(1.5 * 2**bits + bias)
        shifted = multiply_add(bounded, real(1 / log(2)), rounder)
        n = builder.fsub(shifted, rounder)
        r = multiply_add(n, real(_LN2_HIGH - log(2)), multiply_add(n, real(-_LN2_HIGH), bounded))
        series = real(1 / factorial(degree))
        for k in reversed(range(degree)):
            series = multiply_add(series, r, real(1 / factorial(k)))
        power = builder.bitcast(builder.shl(builder.bitcast(shifted, whole), whole(bits)), real)
        return builder.fmul(series, power)

    return x(x), write
