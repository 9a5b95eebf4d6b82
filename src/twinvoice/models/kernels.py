"""Kernel functions, their memory limit, and the expansions that kernel machines score with.

Oracle of the compiled kernel: tests/models/test_kernels.py::test_kernels_are_scikit_learns
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from twinvoice.compiled import ORDERED_MATH, compiled
from twinvoice.errors import TwinvoiceError
from twinvoice.models.exponential import LOWEST, exp_negative

KernelName = Literal["linear", "poly", "rbf"]
KernelForm = str | Callable[[np.ndarray, np.ndarray], np.ndarray]  # a name, or a function of two sets of rows
MAX_KERNEL_MB = 2048
_BLOCK_VALUES = 1 << 20


def check_kernel_memory(rows: int, columns: int, limit_mb: float = MAX_KERNEL_MB) -> None:
    needed = rows * columns * 8 / 2**20
    if needed > limit_mb:
        raise TwinvoiceError(
            f"a {rows} x {columns} kernel matrix needs {needed:.0f} MB, over the limit of {limit_mb:g} MB; "
            "set max_basis to use a reduced basis"
        )


@compiled(allocates=False, fastmath=ORDERED_MATH)
def _exponentiate(values: np.ndarray, lowest: float) -> None:
    """In place. The lower bound keeps products of the results clear of slow subnormal numbers."""
    for i in range(len(values)):
        values[i] = exp_negative(-abs(values[i]) if values[i] > lowest else lowest)


@dataclass(frozen=True)
class Kernel:
    """x'z, (gamma x'z + coef0)^degree, exp(-gamma |x - z|^2), or any function of two sets of rows."""

    form: KernelForm
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 1.0

    def __call__(self, X: np.ndarray, Z: np.ndarray) -> np.ndarray:
        if callable(self.form):
            values = np.array(self.form(X, Z), dtype=float)
            if values.shape != (len(X), len(Z)) or not np.isfinite(values).all():
                raise TwinvoiceError(f"kernel must return finite values of shape {(len(X), len(Z))}")
            return values
        if self.form == "linear":
            return X @ Z.T
        if self.form == "poly":
            return (self.gamma * (X @ Z.T) + self.coef0) ** self.degree
        # One product gives the whole exponent. Centring first keeps far-off data from cancelling.
        origin = Z.mean(axis=0) if len(Z) else 0
        x, z = X - origin, Z - origin
        left = np.column_stack([x, np.einsum("ij,ij->i", x, x), np.ones(len(x), x.dtype)])
        right = np.column_stack([-2 * z, np.ones(len(z), z.dtype), np.einsum("ij,ij->i", z, z)])
        exponent = left @ (right.T * -float(self.gamma))
        _exponentiate(exponent.reshape(-1), exponent.dtype.type(-40 if exponent.dtype == np.float32 else LOWEST))
        return exponent

    def expand(self, X: np.ndarray, basis: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """K(X, basis) @ weights, a block of rows at a time."""
        step = max(1, _BLOCK_VALUES // max(1, len(basis)))
        return np.concatenate([self(X[start : start + step], basis) @ weights for start in range(0, len(X), step)])
