"""What an agent thought at each choice of a tape."""

import numpy as np

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.chart import NONE, Slots
from cogmaze.engine.kernels.agent import (
    Setup,
    Tally,
    begin,
    best_value,
    end_session,
    learn,
    write_probabilities,
)
from cogmaze.engine.lanes import first_lane, spread
from cogmaze.engine.tape import Tape
from cogmaze.rules import maximum

RECORDED = ("probability", "value", "best_other_value", "value_ahead", "prediction_error")


def describe(
    tape: Tape,
    setup: Setup,
    parameters: Floats,
    slots: Slots,
    stage: Ints,
    chance: Floats,
    per_choice: Floats,
    entropy: Floats,
    expected: Floats,
) -> None:
    """Replay one parameter set and record what the agent thought.

    Writes the RECORDED columns for each choice, the policy's entropy at the start of each
    route, and the expected count of each route in each `stage` of training. `chance` is
    working room, a number for each slot.
    """
    options, route = tape.options, 0
    agent, tally = begin(setup, parameters, 0), Tally(0, 0.0, 0.0)
    for session in range(len(tape.session_boundaries) - 1):
        for t in range(tape.session_boundaries[session], tape.session_boundaries[session + 1]):
            choice = tape.choices[t]
            chosen, first, stop = np.int64(choice.option), np.int64(choice.first), choice.stop
            if t == tape.route_boundaries[route]:
                root = slot = options.slot[first]
                shift = first - root
                while slot < len(chance) and (slots.first[slot] == root or slots.parent[slot] >= 0):
                    if slot == slots.first[slot]:
                        ends = slot + shift, slots.stop[slot] + shift
                        write_probabilities(agent, setup, options, ends[0], ends[1], chance, slot)
                    if slots.parent[slot] != NONE:
                        chance[slot] *= chance[slots.parent[slot]]
                    if slots.route[slot] != NONE and chance[slot] != 0:
                        entropy[route] -= chance[slot] * np.log2(chance[slot])
                        expected[stage[route], slots.route[slot]] += chance[slot]
                    slot += 1
                route += 1

            write_probabilities(agent, setup, options, first, np.int64(stop), chance, 0)
            rival = spread(-np.inf)
            for option in range(first, stop):
                if option != chosen:
                    rival = maximum(rival, agent.value[options.pair[option]])
            ahead = best_value(agent, options, choice.ahead_first, choice.ahead_stop)
            per_choice[t, 0] = chance[chosen - first]
            per_choice[t, 1] = first_lane(agent.value[options.pair[chosen]])
            per_choice[t, 2] = first_lane(rival) if stop - first > 1 else np.nan
            per_choice[t, 3] = first_lane(ahead)
            tally, error = learn(agent, setup, options, choice, tally)
            per_choice[t, 4] = first_lane(error)
        end_session(agent)
