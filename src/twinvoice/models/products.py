"""Products of vectors, and of a small matrix with a wide one, for use inside kernels.

At these sizes BLAS spends much of its time repacking its operands. Here a tile of four by two sums stays in
registers while the operands are read where they lie. A tile that overhangs the last row repeats that row.
The matrices must have contiguous rows, and be of one precision.

Oracle of the compiled kernels: tests/models/test_kernels.py::test_the_products_are_numpys
"""

import numpy as np

from twinvoice.compiled import inner
from twinvoice.models.lanes import BYTES, filled, keep_loops_rolled, load, multiply_add, repeat, store, total

STEP = 32  # columns; a wide matrix has room for a whole number of steps, which whole tiles then fill


@inner(fastmath=True)
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inner()
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@inner(fastmath=True)
def add_scaled(target: np.ndarray, amount: float, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += amount * source[i]


@inner()
def product(A: np.ndarray, B: np.ndarray, start: int, count: int, out: np.ndarray) -> None:
    """out[:len(A), :count] = A @ B[:A.shape[1], start : start + count], and on to the end of a tile."""
    keep_loops_rolled()
    lanes, last = BYTES // B.itemsize, len(A) - 1
    for i0 in range(0, len(A), 4):
        i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
        for t in range(0, count, 2 * lanes):
            p0 = p1 = p2 = p3 = q0 = q1 = q2 = q3 = filled(B, 0)
            for j in range(A.shape[1]):
                p, q = load(B, j, start + t), load(B, j, start + t + lanes)
                a0, a1, a2, a3 = repeat(A, i0, j), repeat(A, i1, j), repeat(A, i2, j), repeat(A, i3, j)
                p0, q0 = multiply_add(a0, p, p0), multiply_add(a0, q, q0)
                p1, q1 = multiply_add(a1, p, p1), multiply_add(a1, q, q1)
                p2, q2 = multiply_add(a2, p, p2), multiply_add(a2, q, q2)
                p3, q3 = multiply_add(a3, p, p3), multiply_add(a3, q, q3)
            store(out, i0, t, p0)
            store(out, i1, t, p1)
            store(out, i2, t, p2)
            store(out, i3, t, p3)
            store(out, i0, t + lanes, q0)
            store(out, i1, t + lanes, q1)
            store(out, i2, t + lanes, q2)
            store(out, i3, t + lanes, q3)


@inner()
def add_dots(A: np.ndarray, B: np.ndarray, start: int, count: int, out: np.ndarray) -> None:
    """out += A[:len(out), :count] @ B[:out.shape[1], start : start + count].T, and on to the end of a register.

    `out` may be of a higher precision.
    """
    keep_loops_rolled()
    lanes, last = BYTES // B.itemsize, len(out) - 1
    for i0 in range(0, len(out), 4):
        i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
        for j0 in range(0, out.shape[1], 2):
            j1 = min(j0 + 1, out.shape[1] - 1)
            p0 = p1 = p2 = p3 = q0 = q1 = q2 = q3 = filled(B, 0)
            for t in range(0, count, lanes):
                p, q = load(B, j0, start + t), load(B, j1, start + t)
                a0, a1, a2, a3 = load(A, i0, t), load(A, i1, t), load(A, i2, t), load(A, i3, t)
                p0, q0 = multiply_add(a0, p, p0), multiply_add(a0, q, q0)
                p1, q1 = multiply_add(a1, p, p1), multiply_add(a1, q, q1)
                p2, q2 = multiply_add(a2, p, p2), multiply_add(a2, q, q2)
                p3, q3 = multiply_add(a3, p, p3), multiply_add(a3, q, q3)
            firsts, seconds = (total(p0), total(p1), total(p2), total(p3)), (total(q0), total(q1), total(q2), total(q3))
            for n in range(i3 - i0 + 1):
                out[i0 + n, j0] += firsts[n]
                if j1 > j0:
                    out[i0 + n, j1] += seconds[n]
