"""An agent running freely."""

from typing import NamedTuple

import numpy as np

from cogmaze.arrays import Bools, Floats, Ints
from cogmaze.engine.decisions import NONE
from cogmaze.engine.jit import inline, kernel
from cogmaze.engine.kernels.entries import Levels
from cogmaze.engine.kernels.memory import PROBABILITY_ROW, Memory, Tape
from cogmaze.engine.kernels.stepwise import NOW, imagine, imagined, look, move_on
from cogmaze.engine.kernels.walk import Walk, advance, is_over
from cogmaze.task import episodes
from cogmaze.task.rewards import RewardTable

NEAREST = 10

_ends_episode = inline(episodes.ends_episode)


class Samples(NamedTuple):
    """Things that happened to a real animal, sorted by kind and then by when."""

    boundaries: Ints
    when: Ints
    """How many routes into training."""
    which: Ints
    """Where to find it."""


class World(NamedTuple):
    episode_rule: int
    rewards: RewardTable
    condition: Ints
    """For each route to be run, the first index of the reward table."""
    cue: Ints
    route_end: Ints
    route_rank: Ints
    runs: Samples
    """By route: where its edges begin in `durations`."""
    durations: Floats
    payments: Samples
    """By cue, route and whether it paid: its place in `amounts`."""
    amounts: Floats


class Run(NamedTuple):
    """A simulation's random numbers and outcome, for each route in turn."""

    draws: Floats
    """Uniform numbers: two for the reward, then two for each action that the route may have."""
    route: Ints
    reward: Floats
    ends_episode: Bools
    durations: Floats
    state: Ints
    """The reward rule's state; the route foreseen, and its real run; whether values diverged."""


REWARD_STATE, FORESEEN, REAL_RUN, DIVERGED = range(4)


@kernel
def simulate(
    levels: Levels, walk: Walk, tape: Tape, memory: Memory, world: World, run: Run
) -> bool:
    """Go through an experiment. Return False to ask for a level."""
    step, history = tape.steps[NOW], walk.history[0]
    while not is_over(walk):
        if not look(levels, walk, tape, memory, 0):
            return False
        feeder, reward, ends_episode, t = NONE, 0.0, False, history.piece
        if step.decision != NONE:
            chosen = _choose(walk, memory, PROBABILITY_ROW, step.decision, run)
            if not _foresee(levels, walk, tape, memory, world, run, chosen):
                return False
            if run.state[DIVERGED]:
                break
            action, step.chosen = walk.actions[chosen], chosen - step.decision
            for edge in range(action.first_edge, action.first_edge + action.n_edges):
                run.durations[t, edge] = world.durations[run.state[REAL_RUN] + edge]
                step.duration += run.durations[t, edge]
            if action.onward == NONE:
                feeder, reward = world.route_end[action.route], _pay(walk, world, run, action.route)
                home, start = walk.first_feeder[history.session], history.feeders[0]
                ends_episode = t + 1 == walk.session_boundaries[history.session + 1]
                ends_episode |= _ends_episode(world.episode_rule, home, start, feeder, reward > 0)
                run.route[t], run.reward[t], run.ends_episode[t] = (
                    action.route,
                    reward,
                    ends_episode,
                )
                step.reward, run.state[FORESEEN] = reward, NONE
        advance(walk, step, feeder, reward > 0, ends_episode)
        move_on(tape)
    return True


@inline
def _choose(walk: Walk, memory: Memory, first_row: int, decision: int, run: Run) -> int:
    n_options = walk.actions[decision].n_options
    left = run.draws[walk.history[0].piece, 2 + 2 * walk.actions[decision].depth]
    for rank in range(n_options):
        left -= memory.rows[first_row + rank, 0]
        if left < 0:
            return decision + rank
    run.state[DIVERGED] |= not np.isfinite(left)
    return decision + n_options - 1


@inline
def _foresee(
    levels: Levels, walk: Walk, tape: Tape, memory: Memory, world: World, run: Run, chosen: int
) -> bool:
    """Pick the real run that gives this route its durations. Return False to ask for a level.

    An action's duration is needed for learning before the route is complete. So look down the
    agent's path with the numbers that it will draw; if learning changes its mind, look again.
    """
    depth, t, last = walk.actions[chosen].depth, walk.history[0].piece, chosen
    if run.state[FORESEEN] != NONE and walk.route_actions[run.state[FORESEEN], depth] == chosen:
        return True
    while walk.actions[last].onward != NONE:
        if not imagine(levels, walk, tape, memory, last):
            return False
        last = _choose(walk, memory, imagined(tape), walk.actions[last].onward, run)
    run.state[FORESEEN] = walk.actions[last].route
    run.state[REAL_RUN] = _draw(world.runs, run.state[FORESEEN], t, run.draws[t, 3 + 2 * depth])
    return True


@inline
def _pay(walk: Walk, world: World, run: Run, route: int) -> float:
    history = walk.history[0]
    t = history.piece
    if t == walk.session_boundaries[history.session]:
        run.state[REWARD_STATE] = history.feeders[0]
    case = world.condition[t], run.state[REWARD_STATE], world.route_rank[route]
    run.state[REWARD_STATE] = world.rewards.next_state[case]
    kind = payment_kind(world, t, route, run.draws[t, 0] < world.rewards.chance[case])
    return world.amounts[_draw(world.payments, kind, t, run.draws[t, 1])]


@inline
def payment_kind(world: World, t: int, route: int, pays: bool) -> int:
    return 2 * (world.cue[t] * len(world.route_end) + route) + pays


@inline
def nearest(samples: Samples, kind: int, t: int) -> tuple[int, int]:
    """Return where the samples of a kind nearest to route number `t` begin, and their count."""
    first, stop = samples.boundaries[kind], samples.boundaries[kind + 1]
    low, high = first, stop
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if samples.when[middle] < t else (low, middle)
    count = min(NEAREST, stop - first)
    return max(first, min(low - count // 2, stop - count)), count


@inline
def _draw(samples: Samples, kind: int, t: int, uniform: float) -> int:
    first, count = nearest(samples, kind, t)
    return samples.which[first + int(uniform * count)]
