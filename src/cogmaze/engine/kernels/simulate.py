"""Simulating an agent that makes its own choices.

With hidden states there is an agent for each. It chooses for as long as the chain stays in its
state, and first learns from the routes that the others have run meanwhile.
"""

from typing import Any, NamedTuple

import numpy as np

from cogmaze.arrays import Bools, Floats, Ints
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.entries import Levels
from cogmaze.engine.kernels.memory import PROBABILITY_ROW, Memory, Tape
from cogmaze.engine.kernels.stepwise import IMAGINED, NOW, imagine, imagined, look, move_on
from cogmaze.engine.kernels.walk import Walk, action_at, advance, is_over
from cogmaze.jit import as_int, inline, kernel
from cogmaze.task import episodes
from cogmaze.task.rewards.table import RewardTable

NEAREST = 10

_ends_episode = inline(episodes.ends_episode)


class Samples(NamedTuple):
    """A real animal's durations or payments, to draw from. Sorted by kind, then by time."""

    boundaries: Ints
    when: Ints
    """How many routes into training."""
    which: Ints
    """Each sample's index in `World.durations` or `World.amounts`."""


class World(NamedTuple):
    """An experiment, as arrays. `condition` to `limit` have an item for each route of its form."""

    episode_rule: int
    rewards: RewardTable
    condition: Ints
    """For each route to be run, the first index of the reward table."""
    cue: Ints
    forced: Ints
    """The route that is forced, or NONE."""
    stop: Ints
    """The index just past the end of its trial or, if the animal is not carried, its session."""
    limit: Ints
    """The most routes that its trial or session may take."""
    odds: Floats
    """(layouts, routes): the chance that a route's choice leads to that route; 0 if shut."""
    route_start: Ints
    route_end: Ints
    route_rank: Ints
    runs: Samples
    """By route: where its edges begin in `durations`."""
    durations: Floats
    is_timed: bool
    """Whether the durations differ at all."""
    payments: Samples
    """By cue, route and whether it paid: its place in `amounts`."""
    amounts: Floats


class Run(NamedTuple):
    """A simulation's random numbers and outcome, for each route in turn."""

    draws: Floats
    """Uniform numbers: two for the reward, then two for each action that the route may have,
    and last, if there are chance nodes, one for the world's step."""
    slot: Ints
    """The route of the form whose columns and barriers it has."""
    route: Ints
    reward: Floats
    ends_episode: Bools
    durations: Floats
    hidden: Ints
    """The hidden state that chose it; NONE for a route that has not been run."""
    state: Ints
    """(8,), one for each agent, indexed by REWARD_STATE to TURN below."""


class ChainDraws(NamedTuple):
    """The hidden chain's transition probabilities, and random numbers to sample them with."""

    kind: Ints
    """For each route of the form, the matrix by which the chain comes to it."""
    bounds: Floats
    """(kinds, states, states): cumulative sums of the matrices' rows. Kind 0 is a plain step."""
    draws: Floats
    """A uniform number for each route."""


REWARD_STATE = 0  # the reward rule's state
FORESEEN = 1  # the route that the agent is expected to complete, or NONE
REAL_RUN = 2  # where that route's durations begin in `World.durations`
DIVERGED = 3  # whether its values have diverged
N_RUN = 4  # the routes that it has been through
N_SINCE_PUT = 5  # those since the animal was last put in the maze
OWN = 6  # its own hidden state
TURN = 7  # the hidden state that chooses next, or NONE at the end


@kernel
def simulate(
    levels: Levels,
    walk: Walk,
    tape: Tape,
    memory: Memory,
    world: World,
    chain: ChainDraws,
    run: Run,
) -> bool:
    """Simulate until the experiment ends, or another hidden state takes over.

    Return False if a feature's level is unknown, to be called again once Python has supplied it.
    """
    step = tape.steps[NOW]
    history = walk.history[0]
    while not is_over(walk):
        if not look(levels, walk, tape, memory, 0):
            return False
        feeder = NONE
        reward = 0.0
        ends_episode = False
        following = NONE
        if step.decision != NONE:
            n = run.state[N_RUN]
            is_known = run.hidden[n] != NONE
            if is_known:
                run.state[FORESEEN] = run.route[n]
                rank = _rank_on(walk, step, run.route[n])
            else:
                run.state[TURN] = _whose_turn(chain, run, history.piece)
                if run.state[TURN] != run.state[OWN]:
                    return True
                rank = _choose(walk, memory, world, PROBABILITY_ROW, step, run)
            chosen = action_at(walk, step, rank)
            if not _foresee(levels, walk, tape, memory, world, run, chosen):
                return False
            if run.state[DIVERGED]:
                break
            action = walk.actions[chosen]
            step.chosen = rank
            for edge in range(action.first_edge, action.first_edge + action.n_edges):
                if not is_known:
                    run.durations[n, edge] = world.durations[run.state[REAL_RUN] + edge]
                step.duration += run.durations[n, edge]
            if action.onward == NONE:
                t = history.piece
                route = run.state[FORESEEN]
                feeder = world.route_end[route]
                reward = _pay(walk, world, run, route)
                following = _go_on(walk, world, run, feeder)
                home = walk.start[walk.session_boundaries[history.session]]
                ends_episode = following == world.stop[t]
                ends_episode |= _ends_episode(
                    world.episode_rule, home, history.feeders[0], feeder, reward > 0
                )
                run.slot[n] = t
                run.route[n] = route
                run.hidden[n] = run.hidden[n] if is_known else run.state[OWN]
                run.reward[n] = reward
                run.ends_episode[n] = ends_episode
                step.reward = reward
                step.outcome = route - action.route
                run.state[FORESEEN] = NONE
                run.state[N_RUN] = n + 1
        advance(walk, step, feeder, reward, ends_episode, following)
        move_on(tape)
    run.state[TURN] = NONE
    return True


@inline
def _whose_turn(chain: ChainDraws, run: Run, t: int) -> int:
    """Return the hidden state of the next route, which stands for route `t` of the form."""
    n = run.state[N_RUN]
    n_states = chain.bounds.shape[1]
    if n_states == 1:
        return 0
    # A trial that outlasts the real one stays on its last route, and must not start afresh.
    kind = 0 if n and run.slot[n - 1] == t else chain.kind[t]
    bounds = chain.bounds[kind, run.hidden[n - 1] if n else 0]
    for state in range(n_states - 1):
        if chain.draws[n] < bounds[state]:
            return state
    return n_states - 1


@inline
def _rank_on(walk: Walk, step: Any, route: int) -> int:
    """Return the rank of the option that lies on a route."""
    action = walk.route_actions[route, walk.actions[step.decision].depth]
    return as_int(walk.offers[step.layout, action].rank)


@inline
def _choose(walk: Walk, memory: Memory, world: World, first_row: int, step: Any, run: Run) -> int:
    """Return the rank of the option that is taken."""
    forced = world.forced[step.piece]
    depth = walk.actions[step.decision].depth
    if forced != NONE and world.route_start[forced] == walk.history[0].feeders[0]:
        return _rank_on(walk, step, forced)
    left = run.draws[run.state[N_RUN], 2 + 2 * depth]
    for rank in range(step.n_options):
        left -= memory.rows[first_row + rank, 0]
        if left < 0:
            return rank
    run.state[DIVERGED] |= not np.isfinite(left)
    return step.n_options - 1


@inline
def _foresee(
    levels: Levels, walk: Walk, tape: Tape, memory: Memory, world: World, run: Run, chosen: int
) -> bool:
    """Sample the rest of the route, and a real run of it to take durations from.

    An action's duration is needed for learning before the route is complete. So the later choices
    are made in advance, with the random numbers that they will use. If learning then changes one,
    this is done again. Return False if a feature's level is unknown.
    """
    depth = walk.actions[chosen].depth
    t = walk.history[0].piece
    last = chosen
    if run.state[FORESEEN] != NONE and walk.route_actions[run.state[FORESEEN], depth] == chosen:
        return True
    if walk.actions[chosen].onward != NONE and not world.is_timed:
        # Any run has the same durations, so the rest of the route can wait.
        run.state[REAL_RUN] = 0
        return True
    while walk.actions[last].onward != NONE:
        if not imagine(levels, walk, tape, memory, last):
            return False
        step = tape.steps[IMAGINED]
        last = action_at(walk, step, _choose(walk, memory, world, imagined(tape), step, run))
    n = run.state[N_RUN]
    route = walk.actions[last].route
    if walk.actions[last].n_routes > 1:
        route = _take_chance(world, walk.layout[t], walk.actions[last], run.draws[n, -1])
    run.state[FORESEEN] = route
    run.state[REAL_RUN] = _draw(world.runs, route, t, run.draws[n, 3 + 2 * depth])
    return True


@inline
def _take_chance(world: World, layout: int, action: Any, left: float) -> int:
    """Return the route that follows an action at a chance node, given a uniform number."""
    taken = NONE
    for route in range(action.route, action.route + action.n_routes):
        if world.odds[layout, route] and left >= 0:
            taken = route
            left = left - world.odds[layout, route]
    return taken


@inline
def _pay(walk: Walk, world: World, run: Run, route: int) -> float:
    """Advance the reward rule's state, and return the route's sampled reward."""
    t = walk.history[0].piece
    n = run.state[N_RUN]
    if not run.state[N_SINCE_PUT]:
        run.state[REWARD_STATE] = walk.history[0].feeders[0]
    case = world.condition[t], run.state[REWARD_STATE], world.route_rank[route]
    run.state[REWARD_STATE] = world.rewards.next_state[case]
    kind = payment_kind(world, t, route, run.draws[n, 0] < world.rewards.chance[case])
    return world.amounts[_draw(world.payments, kind, t, run.draws[n, 1])]


@inline
def _go_on(walk: Walk, world: World, run: Run, feeder: int) -> int:
    """Return the route of the form that comes next, for an animal that has reached a feeder."""
    t = walk.history[0].piece
    stop = world.stop[t]
    n_routes = run.state[N_SINCE_PUT] + 1
    # A trial that outlasts the form's stays on the form's last route.
    following = min(t + 1, stop - 1 if walk.is_carried else stop)
    is_done = world.rewards.ends_trial[world.condition[t], run.state[REWARD_STATE]]
    if is_done or n_routes == world.limit[t]:
        following = stop
    # An animal that is shut in waits until a way opens.
    decision = walk.at_feeder[feeder]
    while following < stop and not walk.offers[walk.layout[following], decision].n_options:
        following += 1
    run.state[N_SINCE_PUT] = 0 if following == stop else n_routes
    return following


@inline
def payment_kind(world: World, t: int, route: int, pays: bool) -> int:
    """Return the kind under which `World.payments` lists a cue, route and outcome."""
    return 2 * (world.cue[t] * len(world.route_end) + route) + pays


@inline
def nearest(samples: Samples, kind: int, t: int) -> tuple[int, int]:
    """Return where the samples of a kind nearest to route number `t` begin, and their count."""
    first = samples.boundaries[kind]
    stop = samples.boundaries[kind + 1]
    low = first
    high = stop
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if samples.when[middle] < t else (low, middle)
    count = min(NEAREST, stop - first)
    return max(first, min(low - count // 2, stop - count)), count


@inline
def _draw(samples: Samples, kind: int, t: int, uniform: float) -> int:
    """Return one of the nearest samples of a kind, chosen by a uniform number."""
    first, count = nearest(samples, kind, t)
    return samples.which[first + int(uniform * count)]
