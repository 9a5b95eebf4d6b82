"""An exact solver for the box-constrained dual in `twin_dual`.

Few multipliers are ever non-zero, so Q is formed only on a working set: the free multipliers and the
worst violators of the KKT conditions. An active-set method solves that small problem exactly, the
gradient of all rows is brought up to date, and the next violators are let in.

Oracles of the compiled kernels:
tests/models/test_twin_svm.py::test_both_solvers_agree_and_meet_the_kkt_conditions
tests/models/test_twin_svm.py::test_the_kkt_conditions_hold_for_random_settings
"""

import numpy as np

from twinvoice.compiled import compiled

_RIDGE = 1e-13  # of Q's diagonal: keeps the factor defined for repeated rows and low-rank kernels
_NEWCOMERS = 24


@compiled(inline="always")
def _violation(multiplier: float, gradient: float, C: float) -> float:
    return -gradient if multiplier <= 0 else gradient if multiplier >= C else abs(gradient)


@compiled(fastmath=True)
def _add_scaled(target: np.ndarray, amount: float, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += amount * source[i]


@compiled(fastmath=True)
def _forward(L: np.ndarray, count: int, x: np.ndarray) -> None:
    for i in range(count):
        total = x[i]
        for j in range(i):
            total -= L[i, j] * x[j]
        x[i] = total / L[i, i]


@compiled(fastmath=True)
def _append(Q: np.ndarray, L: np.ndarray, free: np.ndarray, count: int, new: int) -> None:
    """Grow the Cholesky factor of Q on the free set by one variable."""
    row = L[count]
    for i in range(count):
        row[i] = Q[new, free[i]]
    _forward(L, count, row)
    rest = Q[new, new]
    for i in range(count):
        rest -= row[i] * row[i]
    row[count] = np.sqrt(max(rest, _RIDGE * abs(Q[new, new]), 1e-100))
    free[count] = new


@compiled(fastmath=True)
def _remove(L: np.ndarray, free: np.ndarray, count: int, place: int) -> None:
    """Drop a variable from the factor, restoring its triangle by Givens rotations."""
    for i in range(place, count - 1):
        free[i] = free[i + 1]
        for j in range(i + 2):
            L[i, j] = L[i + 1, j]
    for j in range(place, count - 1):
        length = np.sqrt(L[j, j] ** 2 + L[j, j + 1] ** 2)
        cos, sin = L[j, j] / length, L[j, j + 1] / length
        for i in range(j, count - 1):
            L[i, j], L[i, j + 1] = cos * L[i, j] + sin * L[i, j + 1], cos * L[i, j + 1] - sin * L[i, j]


@compiled(fastmath=True)
def _solve_small(Q: np.ndarray, a: np.ndarray, gradient: np.ndarray, C: float, tol: float) -> None:
    size = len(a)
    L, free, step = np.empty((size, size)), np.empty(size, np.int64), np.empty(size)
    count = 0
    for i in range(size):
        if 0 < a[i] < C:
            _append(Q, L, free, count, i)
            count += 1
    for _ in range(10 * size):
        # Newton's step on the free set, as far as the first bound.
        for i in range(count):
            step[i] = -gradient[free[i]]
        _forward(L, count, step)
        for i in range(count - 1, -1, -1):
            step[i] /= L[i, i]
            _add_scaled(step[:i], -step[i], L[i])
        length, blocked = 1.0, -1
        for i in range(count):
            room = C - a[free[i]] if step[i] > 0 else a[free[i]]
            if room < length * abs(step[i]):
                length, blocked = room / abs(step[i]), i
        for i in range(count):
            a[free[i]] = min(max(a[free[i]] + length * step[i], 0.0), C)
            _add_scaled(gradient, length * step[i], Q[free[i]])
        if blocked >= 0:
            a[free[blocked]] = C if step[blocked] > 0 else 0.0
            _remove(L, free, count, blocked)
            count -= 1
            continue
        worst, most = -1, tol
        for i in range(size):
            if not 0 < a[i] < C and _violation(a[i], gradient[i], C) > most:
                worst, most = i, _violation(a[i], gradient[i], C)
        for i in range(count):
            if free[i] == worst:
                worst = -1
        if worst < 0:
            return
        _append(Q, L, free, count, worst)
        count += 1


@compiled(fastmath=True)
def _working_set(a: np.ndarray, gradient: np.ndarray, own: np.ndarray, C: float, tol: float) -> np.ndarray:
    """The free multipliers and the worst violators, or nothing once the KKT conditions hold."""
    chosen, count, settled = np.empty(len(a) + _NEWCOMERS, np.int64), 0, True
    worst, amounts = np.full(_NEWCOMERS, -1), np.full(_NEWCOMERS, tol)
    for i in range(len(a)):
        if own[i]:
            continue
        amount = _violation(a[i], gradient[i], C)
        settled &= amount <= tol
        if 0 < a[i] < C:
            chosen[count] = i
            count += 1
        elif amount > amounts[0]:
            place = 0
            while place + 1 < _NEWCOMERS and amounts[place + 1] < amount:
                worst[place], amounts[place] = worst[place + 1], amounts[place + 1]
                place += 1
            worst[place], amounts[place] = i, amount
    for i in worst:
        if i >= 0:
            chosen[count] = i
            count += 1
    return chosen[: 0 if settled else count]


@compiled(fastmath=True)
def solve(
    F: np.ndarray,
    gram: np.ndarray,
    V: np.ndarray,
    scale: float,
    sign: float,
    own: np.ndarray,
    C: float,
    tol: float,
    max_iter: int,
) -> tuple[np.ndarray, int]:
    """Multipliers for all rows, and the rounds taken; `max_iter` rounds means no convergence."""
    n = len(own)
    a, gradient = np.zeros(n), np.full(n, -1.0)
    for i in range(n):  # every row violates alike at first; begin with those most like the own class
        for r in range(len(V) if scale else 0):
            a[i] -= V[r, i] ** 2
    chosen = _working_set(np.zeros(n), a, own, C, -1.0)
    a[:] = 0.0
    for rounds in range(max_iter):
        size = len(chosen)
        if not size:
            return a, rounds
        Q, part = np.zeros((size, size)), np.empty((len(V), size))
        rows = np.empty((size, F.shape[1] if scale and not gram.size else 0))
        small, slope = np.empty(size), np.empty(size)
        for i in range(size):
            small[i], slope[i] = a[chosen[i]], gradient[chosen[i]]
            for r in range(len(V)):
                part[r, i] = V[r, chosen[i]]
            for j in range(rows.shape[1]):
                rows[i, j] = F[chosen[i], j]
        if rows.size:
            Q = np.dot(rows, rows.T)
        low_rank = np.dot(part.T, part)
        for i in range(size):
            for j in range(size):
                shared = gram[chosen[i], chosen[j]] if scale and not rows.size else Q[i, j]
                Q[i, j] = scale * shared + sign * low_rank[i, j]
        _solve_small(Q, small, slope, C, tol / 2)
        through_v, through_f = np.zeros(len(V)), np.zeros(rows.shape[1])
        for i in range(size):
            change = small[i] - a[chosen[i]]
            a[chosen[i]] = small[i]
            if change != 0:
                _add_scaled(through_f, scale * change, rows[i])
                if scale and gram.size:
                    _add_scaled(gradient, scale * change, gram[chosen[i]])
                for r in range(len(V)):
                    through_v[r] += sign * change * part[r, i]
        for r in range(len(V)):
            _add_scaled(gradient, through_v[r], V[r])
        if rows.size:
            _add_scaled(gradient, 1.0, np.dot(F, through_f))
        chosen = _working_set(a, gradient, own, C, tol)
    return a, max_iter
