"""Greedy k-means++: of a few points drawn by their squared distance from the centres so far, the one that
brings the points nearest becomes the next centre.

Oracle of the compiled kernel: tests/models/test_gmm.py::test_seeding_is_greedy_k_means_plus_plus
"""

import numpy as np

from twinvoice.compiled import aligned_zeros, compiled
from twinvoice.models.lanes import BYTES, filled, load, multiply_add, repeat, store, subtract

TRIES = 3  # for each centre; the kernel measures from all of them in one pass
_LANES = BYTES // 8


@compiled(allocates=False, fastmath=True)
def _choose(
    columns: np.ndarray,
    draws: np.ndarray,
    nearest: np.ndarray,
    distances: np.ndarray,
    picks: np.ndarray,
    chosen: np.ndarray,
) -> None:
    count = len(nearest)
    mass = float(count)
    for i in range(len(draws)):
        for attempt in range(len(picks)):
            pick, left = 0, draws[i, attempt] * mass
            while pick < count - 1 and left >= nearest[pick]:
                left -= nearest[pick]
                pick += 1
            picks[attempt] = pick
        first, second, third = picks[0], picks[1], picks[2]
        for t in range(0, count, _LANES):
            p = q = r = filled(columns, 0)
            for j in range(len(columns)):
                x = load(columns, j, t)
                a = subtract(x, repeat(columns, j, first))
                b = subtract(x, repeat(columns, j, second))
                c = subtract(x, repeat(columns, j, third))
                p, q, r = multiply_add(a, a, p), multiply_add(b, b, q), multiply_add(c, c, r)
            store(distances, 0, t, p)
            store(distances, 1, t, q)
            store(distances, 2, t, r)
        best = 0
        for attempt in range(len(picks)):
            cost, distance = 0.0, distances[attempt]
            for t in range(count):
                distance[t] = nearest[t] if i > 0 and nearest[t] < distance[t] else distance[t]
                cost += distance[t]
            if attempt == 0 or cost < mass:
                best, mass = attempt, cost
        chosen[i] = picks[best]
        for t in range(count):
            nearest[t] = distances[best, t]


def spread_out(points: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """The numbers of the points that become centres. `draws` is centres by `TRIES`, each from 0 to 1."""
    count, d = points.shape
    rows = aligned_zeros((d + TRIES, count + -count % _LANES), np.dtype(float))
    rows[:d, :count] = points.T
    chosen = np.empty(len(draws), np.intp)
    _choose(rows[:d], draws, np.ones(count), rows[d:], np.empty(TRIES, np.intp), chosen)
    return chosen
