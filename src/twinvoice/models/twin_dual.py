"""The dual of one Twin SVM plane (Cong et al., eq. 8; eq. 9 is the same with the classes swapped).

With F = [K 1], H its rows in the plane's own class and G the others, the dual is

    minimise a'Qa / 2 - sum(a)  over 0 <= a <= C,  where Q = G (H'H + eps I)^-1 G',

and the plane is -(H'H + eps I)^-1 G'a. The solvers all see Q as `scale` FF' + `sign` V'V.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from twinvoice.errors import TwinvoiceError

_LARGE_CLASS = 1000  # rows
_MAX_CANCELLATION = 1e9  # leaves Q about seven digits


@dataclass(frozen=True)
class Design:
    """F, and FF' unless that is too large or too little used, in which case `gram` is empty."""

    rows: np.ndarray
    gram: np.ndarray
    largest: float  # on the diagonal of FF'


def _factor(triangle: np.ndarray, cross: np.ndarray, own: np.ndarray, epsilon: float) -> np.ndarray:
    """V from HF', which it overwrites. Its columns of the own class are never used, so a large class skips them."""

    def solved(columns: np.ndarray) -> np.ndarray:
        return blas.dtrsm(epsilon**-0.5, triangle, columns.T, side=1, lower=True, trans_a=1, overwrite_b=True).T

    if len(triangle) < _LARGE_CLASS:
        return solved(cross)
    cross[:, ~own] = solved(cross.compress(~own, axis=1))
    return cross


class Dual(NamedTuple):
    design: Design
    own: np.ndarray  # a mask of the rows in H
    epsilon: float
    scale: float
    sign: float
    factor: np.ndarray  # V
    root: np.ndarray  # the small matrix behind V, which `plane` needs again
    is_triangular: bool = True  # whether that is a Cholesky factor

    @classmethod
    def of(cls, design: Design, own: np.ndarray, epsilon: float) -> "Dual":
        F, (members,) = design.rows, own.nonzero()
        if len(members) < F.shape[1] and design.largest < _MAX_CANCELLATION * epsilon:
            # By Woodbury's identity Q = (GG' - GH' (HH' + eps I)^-1 HG') / eps. So all planes share
            # FF', and each factorises only a matrix as small as its own class.
            cross = design.gram[members] if design.gram.size else F[members] @ F.T
            inner = cross.take(members, axis=1)
            inner.ravel()[:: len(members) + 1] += epsilon
            triangle = lapack.dpotrf(inner.T, lower=True, overwrite_a=True)[0]
            return cls(design, own, epsilon, 1 / epsilon, -1.0, _factor(triangle, cross, own, epsilon), triangle)
        if len(members) >= F.shape[1] and len(members) * design.largest < _MAX_CANCELLATION * epsilon:
            # With a narrow basis H'H + eps I = LL' is the smaller matrix, and V is L^-1 F'.
            H = F[members]
            triangle = lapack.dpotrf(H.T @ H + epsilon * np.eye(F.shape[1]), lower=True)[0]
            factor = blas.dtrsm(1.0, triangle, F, side=1, lower=True, trans_a=1).T
            return cls(design, own, epsilon, 0.0, 1.0, factor, triangle)
        # Where either would lose too many digits, take V = (H'H + eps I)^-1/2 F'.
        # By the SVD of H, that inverse root is (I - R'R) / sqrt(eps).
        _, values, axes = np.linalg.svd(F[members], full_matrices=False)
        root = axes * np.sqrt(1 - np.sqrt(epsilon / (values**2 + epsilon)))[:, None]
        factor = np.ascontiguousarray((F.T - root.T @ (root @ F.T)) / np.sqrt(epsilon))
        return cls(design, own, epsilon, 0.0, 1.0, factor, root, is_triangular=False)

    def hessian(self) -> np.ndarray:
        """Q in full, for a general solver."""
        others = ~self.own
        G, V = self.design.rows[others], self.factor[:, others]
        gram = self.design.gram[np.ix_(others, others)] if self.design.gram.size else G @ G.T
        return self.scale * gram + self.sign * (V.T @ V)

    def plane(self, multipliers: np.ndarray) -> np.ndarray:
        """The weights, bias last, from multipliers for all rows (zero in the own class)."""
        F, pulled = self.design.rows, self.factor @ multipliers
        if not self.is_triangular:
            return (self.root.T @ (self.root @ pulled) - pulled) / self.epsilon**0.5
        solved = blas.dtrsv(self.root, pulled, lower=True, trans=1)
        if not self.scale:
            return -solved
        amounts = multipliers / -self.epsilon  # of each row of F
        amounts[self.own] = solved / self.epsilon**0.5
        (used,) = amounts.nonzero()
        return amounts[used] @ F[used] if 4 * len(used) < len(F) else amounts @ F


def solve_box_with_osqp(hessian: np.ndarray, C: float, tol: float, **equality: np.ndarray) -> np.ndarray:
    """Minimise a'Qa / 2 - sum(a) over 0 <= a <= C, and with `A` and `b` subject to Aa = b, by qpsolvers."""
    import warnings

    from qpsolvers import solve_qp
    from scipy.sparse import csc_matrix

    count = len(hessian)
    # OSQP's tolerances are absolute, so solve for multipliers in units that bring Q near one.
    unit = 1 / max(float(np.mean(np.diag(hessian))), 1e-12)
    with warnings.catch_warnings(action="ignore"):
        solution = solve_qp(
            csc_matrix(hessian * unit),
            -np.ones(count),
            A=csc_matrix(equality["A"]) if equality else None,
            b=equality.get("b"),
            lb=np.zeros(count),
            ub=np.full(count, C / unit),
            solver="osqp",
            eps_abs=tol,
            eps_rel=tol,
            max_iter=200_000,
            polishing=True,
            adaptive_rho_interval=50,  # left alone it follows the clock, and results would vary
        )
    if solution is None:
        raise TwinvoiceError("solver: OSQP did not converge; scale the features, raise epsilon or lower C")
    return np.clip(solution * unit, 0, C)
