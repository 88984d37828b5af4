"""The likelihood of a tape, for many parameter sets at once."""

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.memory import (
    Memory,
    Tape,
    lapse_at,
    make_naive,
    run_stretch,
)
from cogmaze.engine.kernels.softmax import exponentiate, with_lapse
from cogmaze.engine.kernels.walk import ENDS_ROUTE, UNSCORED
from cogmaze.engine.lanes import LANES, spread
from cogmaze.engine.types import view_table
from cogmaze.jit import as_int, kernel
from cogmaze.rules import exp, log


@kernel
def replay(
    tape: Tape,
    memory: Memory,
    loads: Ints,
    stretches: Ints,
    has_lapse: bool,
    parameters: Floats,
    totals: Floats,
) -> None:
    """Write the log-likelihood under each parameter set.

    Each learner runs through a stretch of steps on its own, and then the choices are scored.

    `parameters` is (sets, parameters). `totals` is (blocks of LANES sets, routes, LANES), or
    (blocks, 1, LANES) for the sum over routes.
    """
    by_route = totals.shape[1] > 1
    for block in range(len(totals)):
        make_naive(memory, loads, parameters, block * LANES)
        out = view_table(totals[block], 0)
        route = 0
        # A stretch's softmax denominators are multiplied, so that it takes one logarithm. Each is
        # at most the number of options, so the product cannot overflow.
        total = spread(0.0)
        product = spread(1.0)
        for s in range(len(stretches) - 1):
            run_stretch(tape, memory, stretches, s)
            k = 0
            for t in range(stretches[s], stretches[s + 1]):
                step = tape.steps[t]
                n = as_int(step.n_options)
                chosen = as_int(step.chosen)
                preferences = view_table(memory.rows, memory.sums + k)
                if chosen != NONE:
                    if step.ends & UNSCORED:
                        pass
                    elif n == 2 and not has_lapse:
                        # log P = min(lead, 0) - log(1 + exp(-|lead|)), which takes one exp.
                        lead = preferences[chosen] - preferences[1 - chosen]
                        product *= 1.0 + exp(-abs(lead))
                        total += 0.5 * (lead - abs(lead))
                    else:
                        # Read this first: `exponentiate` overwrites the preferences.
                        own = preferences[chosen]
                        largest, denominator = exponentiate(preferences, n, preferences)
                        if has_lapse:
                            lapse = lapse_at(tape, memory, step.piece)
                            total += log(with_lapse(preferences[chosen] / denominator, lapse, n))
                        else:
                            product *= denominator
                            total += own - largest
                    if by_route and step.ends & ENDS_ROUTE:
                        out[route] = total - log(product)
                        route = route + 1
                        total = spread(0.0)
                        product = spread(1.0)
                k += n
            total = total - log(product)
            product = spread(1.0)
        if not by_route:
            out[0] = total
