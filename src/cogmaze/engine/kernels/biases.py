"""The exact derivatives of the log-likelihood in some biases, at one parameter set.

Let x_i be what a bias's parameter is multiplied by in option i: 1, 0 or a slope's number. Then

    B_i = FACTOR_i · (x_i - Σ_j SHARE_j x_j)

is the change in P_i, over √P_i, for a unit of it. `nudges` defines FACTOR and SHARE. An option has
only one level of each bias, so these sums touch a few parameters where nudging would run them all.
"""

from typing import Any, NamedTuple

import numpy as np

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.nudges import FACTOR, RESIDUAL, SHARE, is_scored_choice
from cogmaze.engine.lanes import spread
from cogmaze.engine.pointers import point_to
from cogmaze.engine.types import view_table
from cogmaze.jit import as_int, inline, kernel

MET = np.dtype(
    [
        ("parameter", np.int64),
        ("rank", np.int64),  # of the option that has it
        ("number", np.float64),  # what it is multiplied by there
        # The rest are that number times the option's SHARE, its FACTOR, and FACTOR².
        ("share", np.float64),
        ("factor", np.float64),
        ("square", np.float64),
    ]
)


class BiasLevels(NamedTuple):
    """Which parameter each entry of some biases has. Their entries are laid end to end."""

    views: Ints
    """(biases,): each one's row of the tape's entries."""
    starts: Ints
    """(biases,): where its entry 0 lies in the arrays below."""
    parameter: Ints
    """For each entry, its parameter's place in the output, or NONE if that does not move."""
    number: Floats
    """For each entry, what its parameter is multiplied by."""


@kernel
def differentiate_biases(
    steps: np.ndarray,
    entries: np.ndarray,
    levels: BiasLevels,
    policy: Floats,
    changes: Floats,
    met: np.ndarray,
    gradient: Floats,
    cross: Floats,
    products: Floats,
) -> None:
    """Add to the `gradient` (parameters,), to Bᵀ·`changes`, and to half of Bᵀ·B.

    `changes` is (options × blocks, LANES), and `cross` (parameters × blocks, LANES). Bᵀ·B is
    `products` plus its transpose. `met` (options × biases,) of MET is scratch for one choice.
    """
    n_blocks = len(changes) // max(len(policy), 1)
    known = view_table(changes, 0)
    sums = view_table(cross, 0)
    row = 0
    for step in steps:
        if not is_scored_choice(step):
            continue
        n_options = as_int(step.n_options)
        options = policy[row : row + n_options]
        listed = met[: _list_met(step, entries, levels, options, met)]

        residual = options[step.chosen, RESIDUAL] * options[step.chosen, FACTOR]
        for each in listed:
            own = each.number * (each.rank == step.chosen)
            point_to(gradient, 0)[each.parameter] += residual * (own - each.share)

        all_squares = 0.0
        for option in options:
            all_squares += option[FACTOR] ** 2
        for block in range(n_blocks):
            first = row * n_blocks + block
            along = spread(0.0)
            for rank, option in enumerate(options):
                along += option[FACTOR] * known[first + rank * n_blocks]
            for each in listed:
                change = each.factor * known[first + each.rank * n_blocks] - each.share * along
                sums[each.parameter * n_blocks + block] += change

        # Σ_i FACTOR_i² (x_i - mean)(x_i - mean)ᵀ, expanded into a term for each two that are met.
        for m, each in enumerate(listed):
            out = point_to(products, each.parameter * len(products))
            rank = each.rank
            share = each.share
            square = each.square
            rest = all_squares * share - square
            out[each.parameter] += 0.5 * (square * each.number + share * (rest - square))
            for other in listed[:m]:
                same_option = square * other.number if other.rank == rank else 0.0
                out[other.parameter] += same_option + rest * other.share - share * other.square
        row += n_options


@inline
def _list_met(
    step: Any, entries: np.ndarray, levels: BiasLevels, options: Floats, met: np.ndarray
) -> int:
    """List the moving parameters that a choice's options have, and return how many there are."""
    parameter = point_to(levels.parameter, 0)
    numbers = point_to(levels.number, 0)
    n_met = 0
    for b in range(len(levels.views)):
        offered = point_to(entries, levels.views[b] * entries.shape[1] + step.position)
        start = levels.starts[b]
        for rank, option in enumerate(options):
            entry = start + offered[rank]
            number = numbers[entry]
            if parameter[entry] != NONE and number:
                each = met[np.uint64(n_met)]
                each.parameter = parameter[entry]
                each.rank = rank
                each.number = number
                each.share = number * option[SHARE]
                each.factor = number * option[FACTOR]
                each.square = number * option[FACTOR] ** 2
                n_met += 1
    return n_met
