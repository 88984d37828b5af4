"""Running an agent one step at a time, and evaluating later decisions without learning.

Its tape has three steps: the previous one, the current one, and an *imagined* one further down the
route.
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
def _positions_per_step(tape: Tape) -> int:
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
    """Set up the next decision, learn from the last, and write the policy, unless already done.

    Return False if a feature's level is not known yet.
    """
    history = walk.history[0]
    step = tape.steps[NOW]
    if step.position:
        return True
    # BEFORE and NOW take turns to use the first two blocks of entries.
    is_first_free = tape.steps[BEFORE].position != FIRST_POSITION
    face(
        walk,
        step,
        history.decision,
        FIRST_POSITION + (0 if is_first_free else _positions_per_step(tape)),
    )
    if not enter(levels, walk, step, history.previous, tape.entries, True):
        step.position = 0
        return False
    _compute_policy(tape, memory, NOW, mode | LEARN, PROBABILITY_ROW)
    return True


@inline
def imagine(levels: Levels, walk: Walk, tape: Tape, memory: Memory, action: int) -> bool:
    """Write the policy at the decision that an action leads to, in the rows from `imagined`."""
    step = tape.steps[IMAGINED]
    face(walk, step, walk.actions[action].onward, FIRST_POSITION + 2 * _positions_per_step(tape))
    if not enter(levels, walk, step, action, tape.entries, False):
        return False
    _compute_policy(tape, memory, IMAGINED, 0, imagined(tape))
    return True


@inline
def imagined(tape: Tape) -> int:
    """Return the row where an imagined decision's probabilities begin."""
    return PROBABILITY_ROW + _positions_per_step(tape) // 2


@inline
def move_on(tape: Tape) -> None:
    """Make the current step the previous one. A position of 0 marks the next as not set up."""
    tape.steps[BEFORE] = tape.steps[NOW]
    tape.steps[NOW].position = 0


@inline
def _compute_policy(tape: Tape, memory: Memory, t: int, mode: int, first_row: int) -> None:
    step: Any = tape.steps[t]
    run_learners(tape, memory, t, t + 1, mode)
    if step.decision != NONE:
        add_up(tape, memory, t, t + 1)
        write_policy(tape, memory, step, first_row)
