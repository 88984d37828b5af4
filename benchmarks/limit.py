"""How much arithmetic a likelihood needs, and how fast this processor can do arithmetic at all."""

from itertools import pairwise

import numpy as np
from measure import seconds
from numba import njit

from cogmaze.engine.kernels.walk import ENDS_EPISODE
from cogmaze.engine.lanes import LANES
from cogmaze.engine.types import view_table

EXP = 19
"""The operations of the kernel's `exp`: 2 to clamp, 4 to reduce, 11 of polynomial, 2 to scale."""


@njit
def _multiply_and_add(x, count, rows):
    """Eight sums of lanes that do not wait on one another keep every arithmetic unit busy."""
    table = view_table(rows, 0)
    a, b, c, d = table[0], table[1], table[2], table[3]
    e, f, g, h = table[4], table[5], table[6], table[7]
    for _ in range(count):
        a, b, c, d = a * x + x, b * x + x, c * x + x, d * x + x
        e, f, g, h = e * x + x, f * x + x, g * x + x, h * x + x
    # Every lane is stored, so that the compiler can leave none out.
    table[0] = a + b + c + d + e + f + g + h


def seconds_an_operation():
    """Return the least time for one multiply-add of one number, with the lanes full."""
    count, rows = 100_000, np.random.default_rng(0).random((8, LANES))
    return seconds(lambda: _multiply_and_add(0.5, count, rows), 50) / (count * 8 * LANES)


def operations_of_drl(tape):
    """Count the arithmetic of one log-likelihood under DRL. A multiply-add is one operation."""
    total, taken = 0, set()
    for step, following in pairwise(tape.steps):
        n = int(step["n_options"])
        if step["chosen"] >= 0:
            taken.add(tape.entries[0, step["position"] + step["chosen"]])
            n_ahead = 0 if step["ends"] & ENDS_EPISODE else int(following["n_options"])
            learning = (1 + EXP) + max(n_ahead - 1, 0) + 5 + 2 * len(taken)
            scoring = EXP + 6 if n == 2 else (n - 1) + n * (EXP + 2) + 3
            total += learning + n + scoring
        if step["ends"] & ENDS_EPISODE:
            taken.clear()
    return total
