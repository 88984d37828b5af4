"""The gradient and Fisher information at one parameter set, in a single replay.

A lone set would leave all lanes but one idle. So the first lane holds it, and each of the others
a copy with one parameter nudged. The information is the sum over options of ΔP·ΔPᵀ / P.
"""

import math

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.memory import (
    LEARN,
    Lanes,
    Memory,
    Tape,
    add_up,
    exponentiate,
    lapse_at,
    make_naive,
    run_learners,
)
from cogmaze.engine.kernels.walk import UNSCORED
from cogmaze.engine.lanes import LANES, first_lane, spread
from cogmaze.engine.pointers import point_to
from cogmaze.engine.types import view_table
from cogmaze.jit import as_int, inline, kernel
from cogmaze.rules import log


@kernel
def compare_nudges(
    tape: Tape,
    memory: Memory,
    loads: Ints,
    stretches: Ints,
    has_lapse: bool,
    room: Floats,
    moving: Ints,
    parameters: Floats,
    steps: Floats,
    values: Floats,
    gradients: Floats,
    hessians: Floats,
) -> None:
    """Write the last three for each parameter set.

    `room` has a row for each lane, and then one for each option of a stretch.
    """
    n, rows = len(moving), view_table(room, 0)
    for s in range(len(parameters)):
        make_naive(memory, loads, parameters[s : s + 1], 0)
        for k in range(len(loads)):
            for i in range(n):
                memory.rows[loads[k, 0], 1 + i] += steps[s, i] * (loads[k, 1] == moving[i])
        for lane in range(LANES):
            rows[lane] = 0.0
        # The first lane differs from itself in nothing, so its row is free.
        rows[0] = _go_through(tape, memory, stretches, has_lapse, room, n + 1)
        values[s] = room[0, 0]
        for i in range(n):
            gradients[s, i] = (room[0, 1 + i] - values[s]) / steps[s, i]
            for j in range(n):
                hessians[s, i, j] = -room[1 + i, 1 + j] / (steps[s, i] * steps[s, j])


@inline
def _go_through(
    tape: Tape, memory: Memory, stretches: Ints, has_lapse: bool, room: Floats, n_lanes: int
) -> Lanes:
    """Return the log-likelihoods, and add the information to the first rows of `room`."""
    changes, value = view_table(room, LANES), spread(0.0)
    for s in range(len(stretches) - 1):
        run_learners(tape, memory, stretches[s], stretches[s + 1], LEARN)
        k, count, total, product = 0, 0, spread(0.0), spread(1.0)
        for t in range(stretches[s], stretches[s + 1]):
            step = tape.steps[t]
            n, chosen = as_int(step.n_options), as_int(step.chosen)
            if chosen != NONE and not step.ends & UNSCORED:
                add_up(tape, memory, step, k)
                preferences = view_table(memory.rows, memory.sums + k)
                largest, denominator = exponentiate(preferences, n, view_table(room, LANES + count))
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
        value += total - log(product)
        _multiply(room, count, n_lanes)
    return value


@inline
def _multiply(room: Floats, count: int, n_lanes: int) -> None:
    """Four sums at a time keep the processor busy."""
    rows = view_table(room, 0)
    for lane in range(0, n_lanes, 4):
        a = b = c = d = spread(0.0)
        for i in range(LANES, LANES + count):
            row, own = rows[i], point_to(room, i * LANES + lane)
            a, b, c, d = a + own[0] * row, b + own[1] * row, c + own[2] * row, d + own[3] * row
        for j, total in enumerate((a, b, c, d)):
            rows[lane + j] += total
