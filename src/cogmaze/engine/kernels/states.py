"""The forward-backward pass of a hidden Markov model, and the gradient that it gives.

The scaled forward pass is Rabiner's (1989, doi:10.1109/5.18626, section V.A). The backward pass
smooths the filtered probabilities themselves, so nothing in it can overflow. By Fisher's identity,
the gradient is that of each state's own log-likelihood, weighted by the state's probability.

With e_t(j) the probability of step t's choices in state j, and A the transition matrix:

    predicted_t(j) = Σ_i filtered_{t-1}(i) A(i, j)
    evidence_t     = Σ_j predicted_t(j) e_t(j)
    filtered_t(j)  = predicted_t(j) e_t(j) / evidence_t
    pair_t(i, j)   = filtered_{t-1}(i) A(i, j) smoothed_t(j) / predicted_t(j)
    smoothed_{t-1}(i) = Σ_j pair_t(i, j)

The log-likelihood is Σ_t log evidence_t, and the expected count of transitions Σ_t pair_t.

The chain takes a step at each piece, by the matrix of that piece's *kind*. Arrays by step and state
are flat: state s of step t is at t × states + s. `_forward` and `_backward` take plain numbers
from `smooth`, and lanes from `weigh_states`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.kernels.memory import (
    Memory,
    Tape,
    lapse_at,
    make_naive,
    run_stretch,
)
from cogmaze.engine.kernels.nudges import is_scored_choice
from cogmaze.engine.kernels.softmax import Lanes, with_lapse
from cogmaze.engine.lanes import first_lane, spread
from cogmaze.engine.pointers import point_to
from cogmaze.engine.types import view_table
from cogmaze.jit import as_int, inline, kernel
from cogmaze.rules import exp, log, minimum
from cogmaze.rules.maths import anywhere

TINY = 1e-300
LARGEST_LEAD = 100.0
"""A rival's lead in preference is capped at this, so that its exponential stays finite."""


class LeadMatrix(NamedTuple):
    """What each weight adds to the lead of each *rival*: an option that was passed over.

    It is a sparse matrix of rivals by weights, and holds only the scored choices. Each `first_`
    array holds offsets, as `indptr` does in a CSR matrix.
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


class Buffers(NamedTuple):
    """Scratch arrays (rows, LANES), long enough for the longest run."""

    states: Floats
    """By step and state: the emissions, and then the filtered and the smoothed probabilities."""
    predicted: Floats
    evidence: Floats
    """By step."""
    residuals: Floats
    """By step, state and rival."""


@inline
def _forward(kind: Ints, n: int, matrices: Any, states: Any, predicted: Any, evidence: Any) -> None:
    """Overwrite emissions with filtered probabilities. The first step uses its matrix's row 0."""
    for t in range(len(kind)):
        first = kind[t] * n * n
        total = 0.0
        for j in range(n):
            if t == 0:
                chance = matrices[first + j]
            else:
                chance = 0.0
                for i in range(n):
                    chance += states[(t - 1) * n + i] * matrices[first + i * n + j]
            predicted[t * n + j] = chance
            states[t * n + j] *= chance
            total += states[t * n + j]
        evidence[t] = total
        inverse = 1.0 / total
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
            filtered = states[(t - 1) * n + i]
            total = 0.0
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
    """Run the forward pass for one parameter set."""
    _forward(kind, n, matrices, states, predicted, evidence)


@kernel
def smooth(
    kind: Ints, n: int, matrices: Floats, states: Floats, predicted: Floats, counts: Floats
) -> None:
    """Run the backward pass for one parameter set."""
    _backward(kind, n, matrices, states, predicted, counts)


@kernel
def weigh_states(
    matrix: LeadMatrix,
    kind: Ints,
    runs: Ints,
    room: Buffers,
    weights: Floats,
    matrices: Floats,
    total: Floats,
    gradient: Floats,
    counts: Floats,
) -> None:
    """Add to `total`, `gradient` and `counts`, for LANES sets of weights and matrices.

    `runs` has the boundaries of the stretches of pieces that do not depend on each other. In rows
    of lanes, `weights` and `gradient` are by state and column, `matrices` and `counts` by kind,
    state and next state, and `total` is the log-likelihood.
    """
    n = len(matrix.first_choice)
    moves = view_table(matrices, 0)
    states = view_table(room.states, 0)
    predicted = view_table(room.predicted, 0)
    evidence = view_table(room.evidence, 0)
    for r in range(len(runs) - 1):
        start = runs[r]
        stop = runs[r + 1]
        _emit(matrix, start, stop, room, weights)
        _forward(kind[start:stop], n, moves, states, predicted, evidence)
        view_table(total, 0)[0] += _sum_logarithms(evidence, stop - start)
        _backward(kind[start:stop], n, moves, states, predicted, view_table(counts, 0))
        _add_gradient(matrix, start, stop, room, gradient)


@inline
def _emit(matrix: LeadMatrix, start: int, stop: int, room: Buffers, weights: Floats) -> None:
    """Write each piece's probability P in each state, and -∂ log P / ∂ lead for each rival."""
    n = len(matrix.first_choice)
    k = 0
    states = view_table(room.states, 0)
    residuals = view_table(room.residuals, 0)
    first_rival = point_to(matrix.first_rival, 0)
    first_term = point_to(matrix.first_term, 0)
    column = point_to(matrix.column, 0)
    number = point_to(matrix.number, 0)
    for s in range(n):
        own = view_table(weights, s * (len(weights) // n))
        first_choice = matrix.first_choice[s]
        for t in range(start, stop):
            emission = spread(1.0)
            for c in range(first_choice[t], first_choice[t + 1]):
                denominator = spread(1.0)
                first = k
                for rival in range(first_rival[c], first_rival[c + 1]):
                    lead = spread(0.0)
                    for term in range(first_term[rival], first_term[rival + 1]):
                        lead += own[as_int(column[term])] * number[term]
                    residuals[k] = odds = exp(minimum(lead, LARGEST_LEAD))
                    denominator = denominator + odds
                    k = k + 1
                factor = probability = 1.0 / denominator
                lapse = matrix.lapse[c]
                if lapse > 0:
                    by_softmax = (1.0 - lapse) * probability
                    probability = with_lapse(probability, lapse, k - first + 1)
                    factor *= by_softmax / probability
                for i in range(first, k):
                    residuals[i] *= factor
                emission *= probability
            states[(t - start) * n + s] = emission


@inline
def _add_gradient(
    matrix: LeadMatrix, start: int, stop: int, room: Buffers, gradient: Floats
) -> None:
    """Add each state's gradient in its weights, weighted by its smoothed probability."""
    n = len(matrix.first_choice)
    k = 0
    states = view_table(room.states, 0)
    residuals = view_table(room.residuals, 0)
    first_rival = point_to(matrix.first_rival, 0)
    first_term = point_to(matrix.first_term, 0)
    column = point_to(matrix.column, 0)
    number = point_to(matrix.number, 0)
    for s in range(n):
        own = view_table(gradient, s * (len(gradient) // n))
        first_choice = matrix.first_choice[s]
        for t in range(start, stop):
            probability = states[(t - start) * n + s]
            for rival in range(first_rival[first_choice[t]], first_rival[first_choice[t + 1]]):
                fall = probability * residuals[k]
                k = k + 1
                for term in range(first_term[rival], first_term[rival + 1]):
                    own[as_int(column[term])] -= fall * number[term]


@inline
def _sum_logarithms(factors: Any, count: int) -> Lanes:
    """Return Σ log factors, taking a logarithm only when the running product nears underflow."""
    total = spread(0.0)
    product = spread(1.0)
    for t in range(count):
        product *= factors[t]
        if anywhere(product < 1e-60):
            total = total + log(product)
            product = spread(1.0)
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
    out = view_table(leads, 0)
    row = 0
    choice = 0
    for s in range(len(stretches) - 1):
        run_stretch(tape, memory, stretches, s)
        k = 0
        for t in range(stretches[s], stretches[s + 1]):
            step = tape.steps[t]
            if is_scored_choice(step):
                preferences = view_table(memory.rows, memory.sums + k)
                chosen = as_int(step.chosen)
                for rank in range(step.n_options):
                    if rank != chosen:
                        out[row] = preferences[rank] - preferences[chosen]
                        row = row + 1
                lapses[choice] = first_lane(lapse_at(tape, memory, step.piece))
                choice = choice + 1
            k += step.n_options
