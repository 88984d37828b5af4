"""An agent running freely."""

from typing import NamedTuple

import numpy as np

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.chart import NONE, Options, Slots
from cogmaze.engine.kernels.agent import (
    Agent,
    Setup,
    Tally,
    begin,
    end_session,
    learn,
    write_probabilities,
)
from cogmaze.engine.world import World
from cogmaze.task.episodes import ends_episode

NEAREST_RUNS = 10


class Atlas(NamedTuple):
    """Every situation that a simulated agent can reach. Situation = history · n_cues + cue."""

    slots: Slots
    feeder_slots: Ints
    options: Options
    next_history: Ints
    """By history, and a route's rank among those from its feeder."""
    n_cues: int
    carry: bool


class Run(NamedTuple):
    """A simulation's random numbers, working room and outcome, for each route in turn."""

    luck: Floats
    """Uniform numbers: one for the reward, then two for each edge that the route may have."""
    chance: Floats
    choice: np.ndarray
    route: Ints
    rewarded: np.ndarray
    ends_episode: np.ndarray
    durations: Floats


def _choose(
    agent: Agent, setup: Setup, atlas: Atlas, run: Run, t: int, shift: int, first: int
) -> int:
    """Return the slot chosen at the decision that starts at slot `first`."""
    stop = atlas.slots.stop[first]
    write_probabilities(agent, setup, atlas.options, first + shift, stop + shift, run.chance, 0)
    luck = run.luck[t, 1 + 2 * atlas.slots.first_edge[first]]
    for slot in range(first, stop):
        luck -= run.chance[slot - first]
        if luck < 0:
            return slot
    return stop - 1 if np.isfinite(luck) else NONE


def _draw_run(world: World, route: int, t: int, luck: float) -> int:
    """Pick one of the real runs of a route that lie nearest to route number `t` in training."""
    first, stop = world.run_boundaries[route], world.run_boundaries[route + 1]
    low, high = first, stop
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if world.run_position[middle] < t else (low, middle)
    count = min(NEAREST_RUNS, stop - first)
    return max(first, min(low - count // 2, stop - count)) + int(luck * count)


def simulate(world: World, atlas: Atlas, setup: Setup, parameters: Floats, run: Run) -> bool:
    """Let an agent run freely. Return False if its values diverged."""
    slots, options, choice = atlas.slots, atlas.options, run.choice[0]
    agent, tally = begin(setup, parameters, 0), Tally(0, 0.0, 0.0)
    for session, home in enumerate(world.first_feeder):
        feeder = history = reward_state = home
        session_stop = world.session_boundaries[session + 1]
        for t in range(world.session_boundaries[session], session_stop):
            shift = options.shift[history * atlas.n_cues + world.cue[t] % atlas.n_cues]
            first, route, real_run = atlas.feeder_slots[feeder], NONE, NONE
            while first != NONE:
                # An action's duration comes from a real run of the same route, and it is needed
                # for learning before the route is complete. So look down the agent's path with
                # the luck that it will have; in the rare case that learning changes its mind
                # on the way, draw again.
                slot = last = _choose(agent, setup, atlas, run, t, shift, first)
                while last != NONE and slots.onward[last] != NONE:
                    last = _choose(agent, setup, atlas, run, t, shift, slots.onward[last])
                if last == NONE:
                    return False
                first_edge = slots.first_edge[slot]
                if slots.route[last] != route:
                    route = slots.route[last]
                    real_run = _draw_run(world, route, t, run.luck[t, 2 + 2 * first_edge])
                choice.duration = 0.0
                for edge in range(first_edge, first_edge + slots.n_edges[slot]):
                    run.durations[t, edge] = world.durations[world.run_first_edge[real_run] + edge]
                    choice.duration += run.durations[t, edge]

                choice.option = slot + shift
                choice.first, choice.stop = first + shift, slots.stop[first] + shift
                choice.reward, choice.ends_episode = 0.0, False
                first = ahead = slots.onward[slot]
                if first == NONE:
                    case = world.condition[t], reward_state, world.route_rank[route]
                    paid = run.luck[t, 0] < world.rewards.chance[case]
                    end, is_last = world.route_end[route], t + 1 == session_stop
                    over = is_last or ends_episode(world.episode_rule, home, feeder, end, paid)
                    run.route[t], run.rewarded[t], run.ends_episode[t] = route, paid, over
                    choice.reward, choice.ends_episode = paid, over
                    feeder, reward_state = end, world.rewards.next_state[case]
                    history = atlas.next_history[history, world.route_rank[route]]
                    if not is_last and (atlas.carry or not over):
                        cue = world.cue[t + 1] % atlas.n_cues
                        shift = options.shift[history * atlas.n_cues + cue]
                        ahead = atlas.feeder_slots[feeder]
                choice.ahead_first = 0 if ahead == NONE else ahead + shift
                choice.ahead_stop = 0 if ahead == NONE else slots.stop[ahead] + shift
                tally, _ = learn(agent, setup, options, choice, tally)
        end_session(agent)
    return True
