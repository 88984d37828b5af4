"""What an agent thought at each choice of a log."""

from typing import NamedTuple

import numpy as np

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.decisions import NONE
from cogmaze.engine.jit import inline, kernel
from cogmaze.engine.kernels.entries import Levels
from cogmaze.engine.kernels.memory import DESCRIBE, PROBABILITY_ROW, Memory, Tape
from cogmaze.engine.kernels.stepwise import BEFORE, NOW, imagine, imagined, look, move_on
from cogmaze.engine.kernels.walk import Log, Walk, follow, is_over

THOUGHTS = ("value", "best_other_value", "value_ahead", "prediction_error")


class Description(NamedTuple):
    probability: Floats
    """Of each choice."""
    thoughts: Floats
    """By choice, learner and THOUGHTS."""
    entropy: Floats
    """Of the policy over routes, at the start of each."""
    expected: Floats
    """The expected count of each route (columns) in each stage of training (rows). Routes that
    only the world tells apart are all counted as their first."""
    counts: Ints
    """How many choices and routes have been described."""


@kernel
def describe(
    levels: Levels,
    walk: Walk,
    tape: Tape,
    memory: Memory,
    log: Log,
    stage: Ints,
    chance: Floats,
    out: Description,
) -> bool:
    """Go through a log. Return False to ask for a level. `chance` is room for each action."""
    step = tape.steps[NOW]
    while not is_over(walk):
        is_new, t = not step.position, out.counts[0]
        if not look(levels, walk, tape, memory, DESCRIBE):
            return False
        for i in range(len(memory.learners) if is_new and tape.steps[BEFORE].chosen != NONE else 0):
            out.thoughts[t - 1, i, 2] = memory.learners[i].ahead
            out.thoughts[t - 1, i, 3] = memory.learners[i].error
        opens_route = step.decision != NONE and walk.actions[step.decision].depth == 0
        if opens_route and log.route[step.piece] != NONE:
            if not _spread_over_routes(levels, walk, tape, memory, chance):
                return False
            _note_routes(walk, chance, stage, out)
        follow(walk, log, step)
        if step.chosen != NONE:
            _note_choice(memory, step.n_options, step.chosen, out)
        move_on(tape)
    return True


@inline
def _spread_over_routes(
    levels: Levels, walk: Walk, tape: Tape, memory: Memory, chance: Floats
) -> bool:
    """Write the probability of coming to each action in this feeder's tree."""
    feeder, offers = walk.history[0].feeders[0], walk.offers[tape.steps[NOW].layout]
    for a in range(walk.at_feeder[feeder], walk.at_feeder[feeder + 1]):
        action, rank = walk.actions[a], offers[a].rank
        if not offers[a].n_options or offers[action.decision + rank].action != a:
            chance[a] = 0.0
        elif action.parent == NONE:
            chance[a] = memory.rows[PROBABILITY_ROW + rank, 0]
        elif rank or imagine(levels, walk, tape, memory, action.parent):
            chance[a] = chance[action.parent] * memory.rows[imagined(tape) + rank, 0]
        else:
            return False
    return True


@inline
def _note_routes(walk: Walk, chance: Floats, stage: Ints, out: Description) -> None:
    feeder, number = walk.history[0].feeders[0], out.counts[1]
    for a in range(walk.at_feeder[feeder], walk.at_feeder[feeder + 1]):
        if walk.actions[a].route != NONE and chance[a] != 0:
            out.entropy[number] -= chance[a] * np.log2(chance[a])
            out.expected[stage[number], walk.actions[a].route] += chance[a]
    out.counts[1] += 1


@inline
def _note_choice(memory: Memory, n_options: int, chosen: int, out: Description) -> None:
    t = out.counts[0]
    out.probability[t] = memory.rows[PROBABILITY_ROW + chosen, 0]
    for i in range(len(memory.learners)):
        values, rival = memory.rows[memory.learners[i].values :, 0], np.nan
        for rank in range(n_options):
            if rank != chosen and not values[rank] <= rival:
                rival = values[rank]
        out.thoughts[t, i, 0], out.thoughts[t, i, 1] = values[chosen], rival
    out.counts[0] += 1
