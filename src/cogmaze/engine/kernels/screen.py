"""The sums that a score test needs, for a part that a model lacks.

For option i, B_i = FACTOR_i · (v_i - Σ_j SHARE_j v_j), where v is the new part's value. That is the
change in P_i, over √P_i, for a unit of the part's weight. `nudges` defines FACTOR and SHARE.
"""

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.kernels.memory import LEARN, Memory, Tape, make_naive, run_learners
from cogmaze.engine.kernels.nudges import FACTOR, RESIDUAL, SHARE, is_scored_choice
from cogmaze.engine.lanes import spread
from cogmaze.engine.types import view_table
from cogmaze.jit import kernel


@kernel
def screen_learner(
    tape: Tape,
    memory: Memory,
    loads: Ints,
    stretches: Ints,
    parameters: Floats,
    policy: Floats,
    changes: Floats,
    sums: Floats,
) -> None:
    """Run a lone learner at LANES settings, and write B (options, LANES).

    `sums` (2, LANES) gets the gradient in its weight, and Σ B².
    """
    make_naive(memory, loads, parameters, 0)
    out = view_table(changes, 0)
    row = 0
    gradient = spread(0.0)
    total = spread(0.0)
    for s in range(len(stretches) - 1):
        run_learners(tape, memory, stretches[s], stretches[s + 1], LEARN)
        k = 0
        for t in range(stretches[s], stretches[s + 1]):
            step = tape.steps[t]
            if is_scored_choice(step):
                values = view_table(memory.rows, memory.sums + k)
                mean = spread(0.0)
                for rank in range(step.n_options):
                    mean += policy[row + rank, SHARE] * values[rank]
                for rank in range(step.n_options):
                    change = policy[row + rank, FACTOR] * (values[rank] - mean)
                    out[row + rank] = change
                    total += change * change
                gradient += policy[row + step.chosen, RESIDUAL] * out[row + step.chosen]
                row += step.n_options
            k += step.n_options
    view_table(sums, 0)[0] = gradient
    view_table(sums, 0)[1] = total
