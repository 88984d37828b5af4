"""The likelihood of a tape, for many parameter sets at once."""

import numpy as np

from cogmaze.arrays import Floats
from cogmaze.engine.kernels.agent import (
    Setup,
    Tally,
    begin,
    end_session,
    learn,
    preference_for,
    softmax,
)
from cogmaze.engine.lanes import LANES, spread
from cogmaze.engine.memory import view_table
from cogmaze.engine.tape import Tape
from cogmaze.rules import exp, log


def replay(tape: Tape, setup: Setup, parameters: Floats, totals: Floats) -> None:
    """Write the log-likelihood of each session under each parameter set.

    `totals` is indexed by block of LANES parameter sets, session and lane.
    """
    options, inputs = tape.options, view_table(setup.inputs, 0)
    for block in range(len(totals)):
        agent, tally = begin(setup, parameters, block * LANES), Tally(0, 0.0, 0.0)
        for session in range(len(tape.session_boundaries) - 1):
            # One logarithm serves many denominators. Each is at most the number of options,
            # so `ceiling` bounds their product and says when it might overflow.
            total, product, ceiling = spread(0.0), spread(1.0), 1.0
            for t in range(tape.session_boundaries[session], tape.session_boundaries[session + 1]):
                choice = tape.choices[t]
                chosen, first, stop = np.int64(choice.option), choice.first, choice.stop
                if stop - first == 2:
                    other = np.int64(first + stop) - 1 - chosen
                    lead = preference_for(agent, setup, options, chosen)
                    lead -= preference_for(agent, setup, options, other)
                    product *= 1.0 + exp(-abs(lead))
                    total += 0.5 * (lead - abs(lead))
                else:
                    product *= softmax(agent, setup, options, np.int64(first), np.int64(stop))
                    total += inputs[chosen - first]
                ceiling *= stop - first
                if ceiling > 1e290:
                    total, product, ceiling = total - log(product), spread(1.0), 1.0
                tally, _ = learn(agent, setup, options, choice, tally)
            end_session(agent)
            view_table(totals[block], 0)[session] = total - log(product)
