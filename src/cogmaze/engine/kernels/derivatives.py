"""The gradient and Fisher information of the log-likelihood, for many parameter sets at once.

Learners do not depend on one another, and their preferences add. So a step in one parameter needs
one more copy of its own learner alone, and a bias needs none. With A = ∂P/√P for each option, the
information is the sum of A·Aᵀ. An *axis* is a parameter that moves, other than a bias.
"""

from typing import Any, NamedTuple

import numpy as np

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.memory import (
    CONDITION,
    LEARN,
    START,
    VIEW,
    Lanes,
    Memory,
    Tape,
    lapse_at,
    make_naive,
    run_learners,
)
from cogmaze.engine.kernels.walk import UNSCORED
from cogmaze.engine.lanes import LANES, spread
from cogmaze.engine.pointers import point_to
from cogmaze.engine.types import view_table
from cogmaze.jit import as_int, inline, kernel
from cogmaze.rules import exp, log, maximum, sqrt

AXIS = np.dtype(
    [
        ("parameter", np.int64),
        ("nudged", np.int64),  # the row of the copy's number; NONE for the lapse
        ("here", np.int64),  # the row of the learner's preferences; a varied lapse's level, or NONE
        ("there", np.int64),  # and of the copy's, which then make way for A
    ]
)


class Plan(NamedTuple):
    axes: np.ndarray
    preferences: Ints
    """The rows where the learners that are no copies write."""
    mover: Ints
    """For each row of a bias, its number among all that moves, or NONE."""
    has_lapse: bool
    room: Floats
    """Three rows for each option of a decision, and two for each that moves."""
    met: Ints
    """Room for one decision: each option's biases, then a list of those that move, then flags."""
    numbers: Floats
    """Room for the scale of each of those options' biases."""
    sums: Floats
    """Room for the gradient, and then the information. In these, an axis's unit is its step."""


@kernel
def differentiate(
    tape: Tape,
    memory: Memory,
    loads: Ints,
    stretches: Ints,
    plan: Plan,
    parameters: Floats,
    steps: Floats,
    values: Floats,
    gradients: Floats,
    hessians: Floats,
) -> None:
    """Write the last three for each parameter set."""
    n, sums = steps.shape[1], view_table(plan.sums, 0)
    for first in range(0, len(steps), LANES):
        make_naive(memory, loads, parameters, first)
        for axis in plan.axes:
            for lane in range(LANES if axis.nudged != NONE else 0):
                source = min(first + lane, len(steps) - 1)
                memory.rows[axis.nudged, lane] += steps[source, axis.parameter]
        for row in range(len(plan.sums)):
            sums[row] = 0.0
        view_table(plan.room, 0)[0] = _go_through(tape, memory, stretches, plan, n)
        for s in range(first, min(first + LANES, len(steps))):
            values[s] = plan.room[0, s - first]
            _read_lane(plan, s - first, steps[s], gradients[s], hessians[s])


@inline
def _read_lane(plan: Plan, lane: int, steps: Floats, gradient: Floats, hessian: Floats) -> None:
    n, units = len(steps), gradient
    for i in range(n):
        is_nudged = i < len(plan.axes) and plan.axes[i].nudged != NONE
        units[i] = 1 / steps[i] if is_nudged else 1.0
        for j in range(i + 1):
            hessian[i, j] = hessian[j, i] = -plan.sums[n + i * n + j, lane] * (units[i] * units[j])
    for i in range(n):
        gradient[i] = units[i] * plan.sums[i, lane]


@inline
def _go_through(tape: Tape, memory: Memory, stretches: Ints, plan: Plan, n: int) -> Lanes:
    """Return the log-likelihood. Add to the gradient, and to the information's lower half."""
    slopes, products, value = view_table(plan.sums, 0), view_table(plan.sums, n), spread(0.0)
    for s in range(len(stretches) - 1):
        run_learners(tape, memory, stretches[s], stretches[s + 1], LEARN)
        k, total = 0, spread(0.0)
        for t in range(stretches[s], stretches[s + 1]):
            step = tape.steps[t]
            if step.chosen == NONE or step.ends & UNSCORED:
                _pass_over(memory, plan, k, step.n_options)
            else:
                total += _score(tape, memory, plan, step, k, slopes, products, n)
            k += step.n_options
        value += total
        _multiply_axes(memory, plan, k, products, n)
    return value


@inline
def _pass_over(memory: Memory, plan: Plan, k: int, n_options: int) -> None:
    for axis in plan.axes:
        for rank in range(n_options):
            view_table(memory.rows, axis.there + k)[rank] = 0.0


@inline
def _score(
    tape: Tape, memory: Memory, plan: Plan, step: Any, k: int, slopes: Any, products: Any, n: int
) -> Lanes:
    """Return a choice's log-likelihood. Add to the gradient and the biases' products; leave A."""
    n_options, chosen = as_int(step.n_options), as_int(step.chosen)
    rows, lapse = view_table(memory.rows, k), lapse_at(tape, memory, step.piece)
    share, factor = view_table(plan.room, 0), view_table(plan.room, n_options)
    inverse_root = view_table(plan.room, 2 * n_options)
    offered, movers = point_to(plan.met, 0), point_to(plan.mover, 0)
    numbers, scales = point_to(plan.numbers, 0), point_to(memory.scales, 0)
    n_biases, first_bias = memory.n_biases, len(memory.tables) - memory.n_biases

    largest = spread(-np.inf)
    for rank in range(n_options):
        total = spread(0.0)
        for row in plan.preferences:
            total += rows[row + rank]
        for b in range(n_biases):
            entry = tape.entries[memory.tables[first_bias + b, VIEW], step.position + rank]
            row = memory.tables[first_bias + b, START] + entry
            total, offered[rank * n_biases + b] = total + rows[row - k], movers[row]
            numbers[rank * n_biases + b] = scales[row]
        share[rank], largest = total, maximum(largest, total)
    lead, denominator = share[chosen] - largest, spread(0.0)
    for rank in range(n_options):
        factor[rank] = exp(0.5 * (share[rank] - largest))
        denominator += factor[rank] * factor[rank]
    # With no lapse, A is √P times the change in preference, less its mean over the options.
    scale, meant = 1.0 / sqrt(denominator), spread(1.0)
    for rank in range(n_options):
        factor[rank] *= scale
        share[rank] = factor[rank] * factor[rank]
    if plan.has_lapse:
        for rank in range(n_options):
            probability = maximum((1.0 - lapse) * share[rank] + lapse / n_options, 1e-100)
            inverse_root[rank] = 1.0 / sqrt(probability)
            factor[rank] = (1.0 - lapse) * share[rank] * inverse_root[rank]
        meant = factor[chosen] * inverse_root[chosen]
    log_likelihood = -2.0 * log(inverse_root[chosen]) if plan.has_lapse else lead - log(denominator)

    for a, axis in enumerate(plan.axes):
        here = view_table(memory.rows, axis.here + k)
        there = view_table(memory.rows, axis.there + k)
        if axis.nudged == NONE:
            applies = (
                axis.here == NONE
                or tape.cells[step.piece, memory.varied[0, CONDITION]] == axis.here
            )
            for rank in range(n_options):
                there[rank] = (1.0 / n_options - share[rank]) * inverse_root[rank] * (1.0 * applies)
            slopes[a] += there[chosen] * inverse_root[chosen]
            continue
        mean = spread(0.0)
        for rank in range(n_options):
            mean += share[rank] * (there[rank] - here[rank])
        slopes[a] += meant * (there[chosen] - here[chosen] - mean)
        for rank in range(n_options):
            there[rank] = factor[rank] * (there[rank] - here[rank] - mean)
    for rank in range(n_options):
        residual = meant * ((rank == chosen) - share[rank])
        for b in range(rank * n_biases, (rank + 1) * n_biases):
            if offered[b] != NONE:
                slopes[offered[b]] += residual * numbers[b]
    if n_biases:
        _multiply_biases_by_axes(plan, rows, n_options, n_biases, products, n)
        _multiply_biases(plan, n_options, n_biases, products, n)
    return log_likelihood


@inline
def _multiply_biases_by_axes(
    plan: Plan, rows: Any, n_options: int, n_biases: int, products: Any, n: int
) -> None:
    share, factor = view_table(plan.room, 0), view_table(plan.room, n_options)
    along, product = view_table(plan.room, 3 * n_options), view_table(plan.room, 3 * n_options + n)
    offered, numbers = point_to(plan.met, 0), point_to(plan.numbers, 0)
    for a, axis in enumerate(plan.axes):
        total = spread(0.0)
        for rank in range(n_options if plan.has_lapse else 0):
            total += factor[rank] * rows[axis.there + rank]
        along[a] = total
    for rank in range(n_options):
        own, mean = factor[rank], share[rank]
        for a, axis in enumerate(plan.axes):
            product[a] = own * rows[axis.there + rank] - mean * along[a]
        for b in range(rank * n_biases, (rank + 1) * n_biases):
            first, number = offered[b] * n, numbers[b]
            for a in range(len(plan.axes) if first >= 0 else 0):
                products[first + a] += product[a] * number


@inline
def _multiply_biases(plan: Plan, n_options: int, n_biases: int, products: Any, n: int) -> None:
    """Add Σ factor² (x - mean)(x - mean)ᵀ, term by term. x has an option's biases' scales."""
    share, factor = view_table(plan.room, 0), view_table(plan.room, n_options)
    mean, weighted = view_table(plan.room, 3 * n_options), view_table(plan.room, 3 * n_options + n)
    offered, met = point_to(plan.met, 0), point_to(plan.met, len(plan.met) - 2 * n)
    is_met, numbers = point_to(plan.met, len(plan.met) - n), point_to(plan.numbers, 0)
    n_met, all_weight = 0, spread(0.0)
    for rank in range(n_options):
        weight = factor[rank] * factor[rank]
        all_weight += weight
        for b in range(rank * n_biases, (rank + 1) * n_biases):
            p = offered[b]
            if p == NONE:
                continue
            if not is_met[p]:
                met[n_met], is_met[p], mean[p], weighted[p] = p, 1, 0.0, 0.0
                n_met += 1
            scaled = weight * numbers[b]
            mean[p] += share[rank] * numbers[b]
            weighted[p] += scaled
            for c in range(rank * n_biases, b + 1):
                if offered[c] != NONE:
                    products[p * n + offered[c]] += scaled * numbers[c]
    for i in range(n_met):
        p = met[i]
        is_met[p], weighted[p] = 0, weighted[p] - 0.5 * all_weight * mean[p]
        for j in range(i + 1):
            q = met[j]
            products[max(p, q) * n + min(p, q)] -= weighted[p] * mean[q] + mean[p] * weighted[q]


@inline
def _multiply_axes(memory: Memory, plan: Plan, count: int, products: Any, n: int) -> None:
    """Add A·Aᵀ over a stretch. Six sums at a time keep the processor busy, in its registers."""
    axes, last = plan.axes, len(plan.axes) - 1
    for i in range(0, len(axes), 2):
        a = view_table(memory.rows, axes[i].there)
        b = view_table(memory.rows, axes[min(i + 1, last)].there)
        for j in range(0, min(i + 2, len(axes)), 3):
            x = view_table(memory.rows, axes[j].there)
            y = view_table(memory.rows, axes[min(j + 1, last)].there)
            z = view_table(memory.rows, axes[min(j + 2, last)].there)
            ax = ay = az = bx = by = bz = spread(0.0)
            for k in range(count):
                ax, ay, az = ax + a[k] * x[k], ay + a[k] * y[k], az + a[k] * z[k]
                bx, by, bz = bx + b[k] * x[k], by + b[k] * y[k], bz + b[k] * z[k]
            for m, total in enumerate((ax, ay, az, bx, by, bz)):
                if j + m % 3 <= i + m // 3 <= last:
                    products[(i + m // 3) * n + j + m % 3] += total
