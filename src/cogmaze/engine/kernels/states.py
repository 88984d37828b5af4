"""The forward-backward pass of a hidden Markov model, and the gradient that it gives.

The scaled forward pass is Rabiner's (1989, doi:10.1109/5.18626, section V.A). The backward pass
smooths the filtered probabilities themselves, so nothing in it can overflow. By Fisher's identity,
the gradient is that of each state's own log-likelihood, weighted by the state's probability.

The chain takes a step at each piece, by the matrix of that piece's *kind*. Arrays by step and state
are flat: state s of step t is at t × states + s. `_forward` and `_backward` take plain numbers
from `smooth`, and lanes from `weigh_states`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.memory import (
    LEARN,
    PROBABILITY_ROW,
    Lanes,
    Memory,
    Tape,
    add_up,
    lapse_at,
    make_naive,
    run_learners,
    write_policy,
)
from cogmaze.engine.kernels.nudges import is_scored_choice
from cogmaze.engine.lanes import first_lane, spread
from cogmaze.engine.pointers import point_to
from cogmaze.engine.types import view_table
from cogmaze.jit import as_int, inline, kernel
from cogmaze.rules import exp, log, minimum
from cogmaze.rules.maths import anywhere

TINY = 1e-300
LARGEST_LEAD = 100.0
"""A rival's lead in preference counts for no more than this, so that its odds stay finite."""


class Design(NamedTuple):
    """What each weight adds to the lead of each *rival*: an option that was passed over.

    It is a sparse matrix of rivals by weights, and holds only the scored choices. Each `first_`
    array has one item more than its things, so that item i + 1 is where thing i stops.
    """

    first_choice: Ints
    """(states, pieces + 1)."""
    first_rival: Ints
    """(choices + 1,)."""
    lapse: Floats
    """(choices,)."""
    first_term: Ints
    """(rivals + 1,)."""
    column: NDArray[np.int32]
    """(terms,): which of a state's weights."""
    number: Floats
    """(terms,): what it is multiplied by."""


class Room(NamedTuple):
    """Rows of lanes, for the longest run."""

    states: Floats
    """By step and state: the emissions, and then the filtered and the smoothed probabilities."""
    predicted: Floats
    evidence: Floats
    """By step."""
    residuals: Floats
    """By step, state and rival."""


@inline
def _forward(kind: Ints, n: int, matrices: Any, states: Any, predicted: Any, evidence: Any) -> None:
    """Turn emissions into filtered probabilities. The first step is by its matrix's first row."""
    for t in range(len(kind)):
        first, total = kind[t] * n * n, 0.0
        for j in range(n):
            chance = 0.0 if t else matrices[first + j]
            for i in range(n if t else 0):
                chance += states[(t - 1) * n + i] * matrices[first + i * n + j]
            predicted[t * n + j] = chance
            states[t * n + j] *= chance
            total += states[t * n + j]
        evidence[t], inverse = total, 1.0 / total
        for j in range(n):
            states[t * n + j] *= inverse


@inline
def _backward(kind: Ints, n: int, matrices: Any, states: Any, predicted: Any, counts: Any) -> None:
    """Turn filtered probabilities into smoothed ones, and add up the expected transitions.

    `predicted` is overwritten with the ratio of smoothed to predicted.
    """
    for t in range(len(kind) - 1, 0, -1):
        first = kind[t] * n * n
        for j in range(n):
            predicted[t * n + j] = states[t * n + j] / (predicted[t * n + j] + TINY)
        for i in range(n):
            filtered, total = states[(t - 1) * n + i], 0.0
            for j in range(n):
                both = filtered * matrices[first + i * n + j] * predicted[t * n + j]
                counts[first + i * n + j] += both
                total += both
            states[(t - 1) * n + i] = total
    for j in range(n):
        counts[kind[0] * n * n + j] += states[j]


@kernel
def filter_states(
    kind: Ints, n: int, matrices: Floats, states: Floats, predicted: Floats, evidence: Floats
) -> None:
    _forward(kind, n, matrices, states, predicted, evidence)


@kernel
def smooth(
    kind: Ints, n: int, matrices: Floats, states: Floats, predicted: Floats, counts: Floats
) -> None:
    _backward(kind, n, matrices, states, predicted, counts)


@kernel
def weigh_states(
    design: Design,
    kind: Ints,
    runs: Ints,
    room: Room,
    weights: Floats,
    matrices: Floats,
    total: Floats,
    gradient: Floats,
    counts: Floats,
) -> None:
    """Add to the last three, for LANES sets of weights and matrices.

    `runs` has the boundaries of the stretches of pieces that do not depend on each other. In rows
    of lanes, `weights` and `gradient` are by state and column, `matrices` and `counts` by kind,
    state and next state, and `total` is the log-likelihood.
    """
    n, moves = len(design.first_choice), view_table(matrices, 0)
    states, predicted = view_table(room.states, 0), view_table(room.predicted, 0)
    evidence = view_table(room.evidence, 0)
    for r in range(len(runs) - 1):
        start, stop = runs[r], runs[r + 1]
        _emit(design, start, stop, room, weights)
        _forward(kind[start:stop], n, moves, states, predicted, evidence)
        view_table(total, 0)[0] += _sum_logarithms(evidence, stop - start)
        _backward(kind[start:stop], n, moves, states, predicted, view_table(counts, 0))
        _add_gradient(design, start, stop, room, gradient)


@inline
def _emit(design: Design, start: int, stop: int, room: Room, weights: Floats) -> None:
    """Write each piece's probability in each state, and how fast its log falls with each lead."""
    n, k = len(design.first_choice), 0
    states, residuals = view_table(room.states, 0), view_table(room.residuals, 0)
    first_rival, first_term = point_to(design.first_rival, 0), point_to(design.first_term, 0)
    column, number = point_to(design.column, 0), point_to(design.number, 0)
    for s in range(n):
        own, first_choice = view_table(weights, s * (len(weights) // n)), design.first_choice[s]
        for t in range(start, stop):
            emission = spread(1.0)
            for c in range(first_choice[t], first_choice[t + 1]):
                denominator, first = spread(1.0), k
                for rival in range(first_rival[c], first_rival[c + 1]):
                    lead = spread(0.0)
                    for term in range(first_term[rival], first_term[rival + 1]):
                        lead += own[as_int(column[term])] * number[term]
                    residuals[k] = odds = exp(minimum(lead, LARGEST_LEAD))
                    denominator, k = denominator + odds, k + 1
                factor = probability = 1.0 / denominator
                lapse = design.lapse[c]
                if lapse > 0:
                    meant = (1.0 - lapse) * probability
                    probability = meant + lapse / (k - first + 1)
                    factor *= meant / probability
                for i in range(first, k):
                    residuals[i] *= factor
                emission *= probability
            states[(t - start) * n + s] = emission


@inline
def _add_gradient(design: Design, start: int, stop: int, room: Room, gradient: Floats) -> None:
    n, k = len(design.first_choice), 0
    states, residuals = view_table(room.states, 0), view_table(room.residuals, 0)
    first_rival, first_term = point_to(design.first_rival, 0), point_to(design.first_term, 0)
    column, number = point_to(design.column, 0), point_to(design.number, 0)
    for s in range(n):
        own, first_choice = view_table(gradient, s * (len(gradient) // n)), design.first_choice[s]
        for t in range(start, stop):
            probability = states[(t - start) * n + s]
            for rival in range(first_rival[first_choice[t]], first_rival[first_choice[t + 1]]):
                fall, k = probability * residuals[k], k + 1
                for term in range(first_term[rival], first_term[rival + 1]):
                    own[as_int(column[term])] -= fall * number[term]


@inline
def _sum_logarithms(factors: Any, count: int) -> Lanes:
    """One logarithm serves as many factors as can be multiplied with no risk of underflow."""
    total, product = spread(0.0), spread(1.0)
    for t in range(count):
        product *= factors[t]
        if anywhere(product < 1e-60):
            total, product = total + log(product), spread(1.0)
    return total + log(product)


@kernel
def write_leads(
    tape: Tape,
    memory: Memory,
    loads: Ints,
    stretches: Ints,
    parameters: Floats,
    leads: Floats,
    lapses: Floats,
) -> None:
    """Write each rival's lead in preference (rivals, LANES), and each scored choice's lapse."""
    make_naive(memory, loads, parameters, 0)
    out, row, choice, tells_policy = view_table(leads, 0), 0, 0, len(stretches) > len(tape.steps)
    for s in range(len(stretches) - 1):
        run_learners(tape, memory, stretches[s], stretches[s + 1], LEARN)
        k = 0
        for t in range(stretches[s], stretches[s + 1]):
            step = tape.steps[t]
            if step.chosen != NONE:
                add_up(tape, memory, step, k)
                if tells_policy:
                    write_policy(tape, memory, step, PROBABILITY_ROW)
            if is_scored_choice(step):
                preferences, chosen = view_table(memory.rows, memory.sums + k), as_int(step.chosen)
                for rank in range(step.n_options):
                    if rank != chosen:
                        out[row], row = preferences[rank] - preferences[chosen], row + 1
                lapses[choice], choice = first_lane(lapse_at(tape, memory, step.piece)), choice + 1
            k += step.n_options
