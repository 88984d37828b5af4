"""An agent that goes one step at a time, and can imagine the decisions further down its route.

Its tape has three steps: the one before, the one that it faces, and an imagined one.
"""

from typing import Any

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.entries import FIRST_POSITION, UNMET, Levels, enter
from cogmaze.engine.kernels.memory import (
    LEARN,
    PROBABILITY_ROW,
    Memory,
    Tape,
    add_up,
    make_naive,
    run_learners,
    write_policy,
)
from cogmaze.engine.kernels.walk import Walk, begin_session, face
from cogmaze.jit import brief, inline

BEFORE, NOW, IMAGINED = range(3)


@inline
def _room(tape: Tape) -> int:
    return (tape.entries.shape[1] - 1) // 3


@brief
def restart(
    levels: Levels, walk: Walk, tape: Tape, memory: Memory, loads: Ints, parameters: Floats
) -> None:
    """Make the agent naive, and put it at the start of its first session."""
    for v in range(len(levels.views) - memory.n_biases):
        levels.views[v].n_met = 0
        for level in range(levels.entry.shape[1]):
            levels.entry[v, level] = UNMET
    make_naive(memory, loads, parameters, 0)
    begin_session(walk, 0)
    face(walk, tape.steps[BEFORE], NONE, 0)
    face(walk, tape.steps[NOW], NONE, 0)


@inline
def look(levels: Levels, walk: Walk, tape: Tape, memory: Memory, mode: int) -> bool:
    """Face the next decision, learn from the last, and write the policy, unless that is done.

    Return False if a level is not known yet.
    """
    history, step = walk.history[0], tape.steps[NOW]
    if step.position:
        return True
    is_first_free = tape.steps[BEFORE].position != FIRST_POSITION
    face(walk, step, history.decision, FIRST_POSITION + (0 if is_first_free else _room(tape)))
    if not enter(levels, walk, step, history.previous, tape.entries, True):
        step.position = 0
        return False
    _weigh(tape, memory, NOW, mode | LEARN, PROBABILITY_ROW)
    return True


@inline
def imagine(levels: Levels, walk: Walk, tape: Tape, memory: Memory, action: int) -> bool:
    """Write the policy at the decision that an action leads to, as things stand. See `imagined`."""
    step = tape.steps[IMAGINED]
    face(walk, step, walk.actions[action].onward, FIRST_POSITION + 2 * _room(tape))
    if not enter(levels, walk, step, action, tape.entries, False):
        return False
    _weigh(tape, memory, IMAGINED, 0, imagined(tape))
    return True


@inline
def imagined(tape: Tape) -> int:
    """Return the row where an imagined decision's probabilities begin."""
    return PROBABILITY_ROW + _room(tape) // 2


@inline
def move_on(tape: Tape) -> None:
    tape.steps[BEFORE] = tape.steps[NOW]
    tape.steps[NOW].position = 0


@inline
def _weigh(tape: Tape, memory: Memory, t: int, mode: int, first_row: int) -> None:
    step: Any = tape.steps[t]
    run_learners(tape, memory, t, t + 1, mode)
    if step.decision != NONE:
        add_up(tape, memory, step, 0)
        write_policy(tape, memory, step, first_row)
