"""The gradient and Fisher information at one parameter set, in a single replay.

A lone set would leave all lanes but one idle. So the first lane holds it, and each of the others
a copy with one parameter nudged. The information is the sum over options of ΔP·ΔPᵀ / P.
"""

import math
from typing import Any

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.memory import (
    LEARN,
    Memory,
    Tape,
    add_up,
    lapse_at,
    make_naive,
    run_learners,
)
from cogmaze.engine.kernels.walk import UNSCORED
from cogmaze.engine.lanes import LANES, first_lane, spread
from cogmaze.engine.pointers import point_to
from cogmaze.engine.types import view_table
from cogmaze.jit import as_int, inline, kernel
from cogmaze.rules import exp, log, maximum


@kernel
def compare_nudges(
    tape: Tape,
    memory: Memory,
    loads: Ints,
    stretches: Ints,
    has_lapse: bool,
    parameters: Floats,
    room: Floats,
    sums: Floats,
) -> None:
    """Add the information to the first LANES rows of `sums`, and the log-likelihoods to the last.

    `room` has a row for each option of a stretch.
    """
    make_naive(memory, loads, parameters, 0)
    changes, found = view_table(room, 0), view_table(sums, 0)
    for s in range(len(stretches) - 1):
        run_learners(tape, memory, stretches[s], stretches[s + 1], LEARN)
        k, count, total, product = 0, 0, spread(0.0), spread(1.0)
        for t in range(stretches[s], stretches[s + 1]):
            step = tape.steps[t]
            n, chosen = as_int(step.n_options), as_int(step.chosen)
            if chosen != NONE and not step.ends & UNSCORED:
                add_up(tape, memory, step, k)
                preferences = view_table(memory.rows, memory.sums + k)
                largest, denominator = preferences[0], spread(0.0)
                for rank in range(1, n):
                    largest = maximum(largest, preferences[rank])
                for rank in range(n):
                    changes[count + rank] = exp(preferences[rank] - largest)
                    denominator += changes[count + rank]
                lapse = lapse_at(tape, memory, step.piece)
                share, floor = (1.0 - lapse) / denominator, lapse * (1.0 / n)
                if has_lapse:
                    total += log(share * changes[count + chosen] + floor)
                else:
                    total, product = total + (preferences[chosen] - largest), product * denominator
                for i in range(count, count + n):
                    probability = share * changes[i] + floor
                    here = first_lane(probability)
                    changes[i] = (probability - here) * (1.0 / math.sqrt(here + 1e-300))
                count += n
            k += n
        found[LANES] += total - log(product)
        _multiply(room, count, len(parameters), found)


@inline
def _multiply(room: Floats, count: int, n_lanes: int, products: Any) -> None:
    rows = view_table(room, 0)
    for lane in range(0, n_lanes, 4):
        a = b = c = d = spread(0.0)
        for i in range(count):
            row, own = rows[i], point_to(room, i * LANES + lane)
            a, b, c, d = a + own[0] * row, b + own[1] * row, c + own[2] * row, d + own[3] * row
        for j, total in enumerate((a, b, c, d)):
            products[lane + j] += total
