"""How the policy changes with each parameter, at one parameter set.

The first lane holds the set, and each other lane a copy with a small step in one parameter. The
softmax S is taken of the first lane alone. With Δx a lane's change in the preferences, and Δε its
change in the lapse ε, option i of n changes its probability P by

    ΔP_i = (1 - ε) S_i (Δx_i - Σ_j S_j Δx_j) + Δε (1 / n - S_i).

The Fisher information is the sum over options of ΔP·ΔPᵀ / P, divided by the steps.
"""

import math
from typing import Any

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.memory import (
    Memory,
    Tape,
    lapse_at,
    make_naive,
    run_stretch,
)
from cogmaze.engine.kernels.softmax import with_lapse
from cogmaze.engine.kernels.walk import UNSCORED
from cogmaze.engine.lanes import LANES, first_lane, spread
from cogmaze.engine.pointers import point_to
from cogmaze.engine.types import view_table
from cogmaze.jit import as_int, inline, kernel
from cogmaze.rules import exp

SHARE, FACTOR, RESIDUAL = range(3)
"""The columns of a policy, which has a row for each option of each scored choice.

They are its softmax probability S, before any lapse; (1 - lapse) S / √P, which turns a change in
preference into one in P / √P; and 1 / √P if it was chosen, or else 0.
"""
_TINY = 1e-300


@inline
def is_scored_choice(step: Any) -> bool:
    """Return whether a step is a choice between several options that counts in the likelihood."""
    return step.chosen != NONE and step.n_options > 1 and not step.ends & UNSCORED


@kernel
def compare_nudges(
    tape: Tape,
    memory: Memory,
    loads: Ints,
    stretches: Ints,
    has_lapse: bool,
    parameters: Floats,
    roots: Floats,
    gains: Floats,
    changes: Floats,
    policy: Floats,
) -> float:
    """Return the log-likelihood. The first set of each block has no step.

    `gains` (blocks, LANES) gets each lane's change in it, and `changes` (options × blocks, LANES)
    each option's ΔP / √P. `roots` (rows, LANES) is scratch, with a number for each option of a
    stretch.
    """
    n_blocks = len(gains)
    total = 0.0
    for block in range(n_blocks):
        make_naive(memory, loads, parameters, block * LANES)
        row = 0
        total = 0.0
        gain = spread(0.0)
        for s in range(len(stretches) - 1):
            run_stretch(tape, memory, stretches, s)
            leads = _write_roots(tape, memory, stretches, s, roots)
            k = 0
            product = 1.0
            for t in range(stretches[s], stretches[s + 1]):
                step = tape.steps[t]
                n = as_int(step.n_options)
                if is_scored_choice(step):
                    chosen = as_int(step.chosen)
                    preferences = view_table(memory.rows, memory.sums + k)
                    root = point_to(roots, k)
                    out = view_table(changes, row * n_blocks + block)
                    denominator = 0.0
                    mean = spread(0.0)
                    for rank in range(n):
                        odds = root[rank] * root[rank]
                        denominator += odds
                        mean += odds * preferences[rank]
                    inverse = 1.0 / denominator
                    scale = math.sqrt(inverse)
                    mean = mean * inverse
                    for rank in range(n):
                        factor = root[rank] * scale
                        out[rank * n_blocks] = factor * _change(preferences[rank] - mean)
                        policy[row + rank, SHARE] = factor * factor
                        policy[row + rank, FACTOR] = factor
                        policy[row + rank, RESIDUAL] = 0.0
                    probability = policy[row + chosen, SHARE]
                    if has_lapse:
                        lapse = lapse_at(tape, memory, step.piece)
                        _mix_in_lapse(lapse, n, out, n_blocks, policy, row)
                        probability = with_lapse(probability, first_lane(lapse), n)
                        total += math.log(probability)
                    residual = 1.0 / math.sqrt(probability + _TINY)
                    policy[row + chosen, RESIDUAL] = residual
                    if has_lapse:
                        gain += residual * out[chosen * n_blocks]
                    else:
                        # This form holds even if the probability is too small to be written.
                        gain += _change(preferences[chosen] - mean)
                        product *= denominator
                    row += n
                k += n
            if not has_lapse:
                total += leads - math.log(product)
        view_table(gains, 0)[block] = gain
    return total


@inline
def _change(lanes: Any) -> Any:
    return lanes - first_lane(lanes)


@inline
def _write_roots(tape: Tape, memory: Memory, stretches: Ints, s: int, roots: Floats) -> float:
    """Write √exp(x - max x) for each option of a stretch, where x is its first lane's preference.

    Return the sum of x - max x over the chosen options.
    """
    k = 0
    leads = 0.0
    for t in range(stretches[s], stretches[s + 1]):
        step = tape.steps[t]
        n = as_int(step.n_options)
        if is_scored_choice(step):
            preferences = view_table(memory.rows, memory.sums + k)
            exponents = point_to(roots, k)
            largest = first_lane(preferences[0])
            for rank in range(1, n):
                largest = max(largest, first_lane(preferences[rank]))
            for rank in range(n):
                exponents[rank] = 0.5 * (first_lane(preferences[rank]) - largest)
            leads += 2 * exponents[step.chosen]
        k += n
    # The options lie side by side, so that one exponential serves LANES of them.
    by_lanes = view_table(roots, 0)
    for i in range((k + LANES - 1) // LANES):
        by_lanes[i] = exp(by_lanes[i])
    return leads


@inline
def _mix_in_lapse(lapse: Any, n: int, out: Any, stride: int, policy: Floats, row: int) -> None:
    """Turn one choice's ΔS / √S in `out` into ΔP / √P, and its FACTOR likewise."""
    rate = first_lane(lapse)
    for rank in range(n):
        share = policy[row + rank, SHARE]
        inverse_root = 1.0 / math.sqrt(with_lapse(share, rate, n) + _TINY)
        ratio = (1.0 - rate) * policy[row + rank, FACTOR] * inverse_root
        by_lapse = _change(lapse) * ((1.0 / n - share) * inverse_root)
        out[rank * stride] = ratio * out[rank * stride] + by_lapse
        policy[row + rank, FACTOR] *= ratio
