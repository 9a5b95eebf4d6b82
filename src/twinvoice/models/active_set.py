"""An exact solver for the box-constrained dual in `twin_dual`.

Few multipliers are ever non-zero, so Q is formed only on a working set: the free multipliers and the
worst violators of the KKT conditions. An active-set method solves that small problem exactly, the
gradient of all rows is brought up to date, and the next violators are let in. The free
multipliers keep their part of Q and its Cholesky factor from one round to the next.

Oracles of the compiled kernels:
tests/models/test_twin_svm.py::test_both_solvers_agree_and_meet_the_kkt_conditions
tests/models/test_twin_svm.py::test_the_kkt_conditions_hold_for_random_settings
"""

from typing import NamedTuple

import numpy as np

from twinvoice.compiled import compiled, inner
from twinvoice.models.products import add_scaled, copy, dot

_RIDGE = 1e-13  # of Q's diagonal: keeps the factor defined for repeated rows and low-rank kernels
_NEWCOMERS = 24
_FIRST_ROOM = 72  # members of the working set before its arrays are made larger


class _WorkingSet(NamedTuple):
    """Every axis has room for the same number of members, but for the second of `part`."""

    Q: np.ndarray
    L: np.ndarray  # the factor of Q on the free members
    part: np.ndarray  # each member's column of V
    rows: np.ndarray  # each member's row of F
    free: np.ndarray  # the member behind each row of L
    a: np.ndarray
    gradient: np.ndarray
    step: np.ndarray

    @classmethod
    def empty(cls, room: int, rank: int) -> "_WorkingSet":
        matrices = np.empty((room, room)), np.empty((room, room)), np.empty((room, rank))
        return cls(*matrices, np.empty(room, np.intp), np.empty(room, np.intp), *np.empty((3, room)))

    def doubled(self) -> "_WorkingSet":
        larger = self.empty(2 * len(self.part), self.part.shape[1])
        for old, new in zip(self, larger, strict=True):
            new[tuple(map(slice, old.shape))] = old
        return larger


@inner()
def _violation(multiplier: float, gradient: float, C: float) -> float:
    return -gradient if multiplier <= 0 else gradient if multiplier >= C else abs(gradient)


@inner(fastmath=True)
def _forward(L: np.ndarray, count: int, x: np.ndarray) -> None:
    for i in range(count):
        total = x[i]
        for j in range(i):
            total -= L[i, j] * x[j]
        x[i] = total / L[i, i]


@inner(fastmath=True)
def _remove(L: np.ndarray, free: np.ndarray, count: int, place: int) -> None:
    """Drop a variable from the factor, restoring its triangle by Givens rotations."""
    for i in range(place, count - 1):
        free[i] = free[i + 1]
        for j in range(i + 2):
            L[i, j] = L[i + 1, j]
    for j in range(place, count - 1):
        length = np.sqrt(L[j, j] * L[j, j] + L[j, j + 1] * L[j, j + 1])
        cos, sin = L[j, j] / length, L[j, j + 1] / length
        for i in range(j, count - 1):
            L[i, j], L[i, j + 1] = cos * L[i, j] + sin * L[i, j + 1], cos * L[i, j + 1] - sin * L[i, j]


@inner(fastmath=True)
def _solve_small(
    Q: np.ndarray,
    L: np.ndarray,
    free: np.ndarray,
    a: np.ndarray,
    gradient: np.ndarray,
    step: np.ndarray,
    count: int,
    C: float,
    tol: float,
) -> int:
    """Solve the working set's problem, from `count` free members. Returns how many are free then."""
    for _ in range(10 * len(a)):
        # Newton's step on the free set, as far as the first bound.
        for i in range(count):
            step[i] = -gradient[free[i]]
        _forward(L, count, step)
        for i in range(count - 1, -1, -1):
            step[i] /= L[i, i]
            add_scaled(step[:i], -step[i], L[i])
        length, blocked = 1.0, -1
        for i in range(count):
            room = C - a[free[i]] if step[i] > 0 else a[free[i]]
            if room < length * abs(step[i]):
                length, blocked = room / abs(step[i]), i
        for i in range(count):
            moved = a[free[i]] + length * step[i]
            a[free[i]] = 0.0 if moved < 0 else C if moved > C else moved
            add_scaled(gradient, length * step[i], Q[free[i]])
        if blocked >= 0:
            a[free[blocked]] = C if step[blocked] > 0 else 0.0
            _remove(L, free, count, blocked)
            count -= 1
            continue
        worst, most = -1, tol
        for i in range(len(a)):
            if not 0 < a[i] < C and _violation(a[i], gradient[i], C) > most:
                worst, most = i, _violation(a[i], gradient[i], C)
        for i in range(count):
            if free[i] == worst:
                worst = -1
        if worst < 0:
            break
        # Grow the factor by the worst violator.
        row = L[count]
        for i in range(count):
            row[i] = Q[worst, free[i]]
        _forward(L, count, row)
        rest, least = Q[worst, worst] - dot(row[:count], row), _RIDGE * abs(Q[worst, worst]) + 1e-100
        row[count], free[count] = np.sqrt(rest if rest > least else least), worst
        count += 1
    for i in range(count - 1, -1, -1):
        if not 0 < a[free[i]] < C:
            _remove(L, free, count, i)
            count -= 1
    return count


@inner(fastmath=True)
def _admit(
    a: np.ndarray, gradient: np.ndarray, own: np.ndarray, C: float, tol: float, worst: np.ndarray, amounts: np.ndarray
) -> int:
    """List in `worst` the worst violators at a bound, and return their count; or -1 if the KKT conditions hold."""
    count, least, settled = 0, tol, True
    for i in range(len(a)):
        amount = _violation(a[i], gradient[i], C)
        if amount <= least or own[i]:
            continue
        settled = False
        if 0 < a[i] < C:
            continue
        count += count < _NEWCOMERS
        place = count - 1
        while place > 0 and amounts[place - 1] < amount:
            worst[place], amounts[place] = worst[place - 1], amounts[place - 1]
            place -= 1
        worst[place], amounts[place] = i, amount
        least = amounts[count - 1] if count == _NEWCOMERS else tol
    return -1 if settled else count


@inner()
def _keep_the_free(
    Q: np.ndarray, part: np.ndarray, rows: np.ndarray, free: np.ndarray, a: np.ndarray, C: float
) -> None:
    """Give the places of the members at a bound to the last free members."""
    gap = 0
    for place in range(len(free)):
        old = free[place]
        if old < len(free):
            continue
        while 0 < a[gap] < C:
            gap += 1
        copy(Q[old, : len(a)], Q[gap])
        for i in range(len(a)):
            Q[i, gap] = Q[i, old]
        copy(part[old], part[gap])
        rows[gap], free[place] = rows[old], gap
        gap += 1


@compiled(allocates=False, fastmath=True)
def _rounds(
    F: np.ndarray,
    gram: np.ndarray,
    V: np.ndarray,
    scale: float,
    sign: float,
    own: np.ndarray,
    C: float,
    tol: float,
    max_iter: int,
    state: np.ndarray,
    through: np.ndarray,
    working: _WorkingSet,
    count: int,
    taken: int,
) -> tuple[int, int, bool]:
    """Go on from `count` free members and `taken` rounds, until the KKT conditions hold or `working` is full.

    `state` holds every row's multiplier, its gradient and a zero. Returns the count, the rounds so far, and whether
    the conditions hold.
    """
    multipliers, slopes, through_v, through_f = state[0], state[1], through[: len(V)], through[len(V) :]
    Q, L, part, rows, free, a, gradient, step = working
    for rounds in range(taken, max_iter):
        if count + _NEWCOMERS > len(rows):
            return count, rounds, False
        ranking, least = slopes, tol
        if rounds == 0:  # every row violates alike; begin with those most like the own class
            ranking, least = state[2], -1.0
            for r in range(len(V) if scale else 0):
                for i in range(len(own)):
                    ranking[i] -= V[r, i] * V[r, i]
        size = count + _admit(multipliers, ranking, own, C, least, rows[count:], step)
        if size < count:
            return count, rounds, True

        for i in range(size):
            a[i], gradient[i] = multipliers[rows[i]], slopes[rows[i]]
            for r in range(0 if i < count else len(V)):
                part[i, r] = V[r, rows[i]]
        for i in range(size):
            for j in range(count if i < count else i, size):
                shared = 0.0 if not scale else gram[rows[i], rows[j]] if len(gram) else dot(F[rows[i]], F[rows[j]])
                Q[i, j] = Q[j, i] = scale * shared + sign * dot(part[i], part[j])

        count = _solve_small(Q, L, free, a[:size], gradient[:size], step, count, C, tol / 2)

        for j in range(len(through)):
            through[j] = 0.0
        for i in range(size):
            change = a[i] - multipliers[rows[i]]
            multipliers[rows[i]] = a[i]
            if change != 0:
                add_scaled(through_v, sign * change, part[i])
                if scale:
                    target, source = (slopes, gram) if len(gram) else (through_f, F)
                    add_scaled(target, scale * change, source[rows[i]])
        for r in range(len(V)):
            add_scaled(slopes, through_v[r], V[r])
        for i in range(len(own) if len(through_f) else 0):
            slopes[i] += dot(F[i], through_f)
        _keep_the_free(Q, part, rows, free[:count], a[:size], C)
    return count, max_iter, False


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
    state, through = np.zeros((3, len(own))), np.empty(len(V) + (F.shape[1] if scale and not gram.size else 0))
    state[1] = -1
    working, count, taken = _WorkingSet.empty(_FIRST_ROOM, len(V)), 0, 0
    while True:
        count, taken, done = _rounds(
            F, gram, V, scale, sign, own, C, float(tol), int(max_iter), state, through, working, count, taken
        )
        if done or taken == max_iter:
            return state[0].copy(), taken
        working = working.doubled()
