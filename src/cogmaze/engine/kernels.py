"""The loops that drive a rule: replaying a tape, describing it, and simulating.

Nothing here is called as it stands. `compiler` copies this module's functions for each rule,
with the placeholders below bound to that rule's methods, and compiles them. A number that
depends on the parameters is `Lanes`: it holds a value for each of several parameter sets.
"""

from typing import Any, NamedTuple

import numpy as np

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.chart import NONE, Options, Slots
from cogmaze.engine.lanes import LANES, first_lane, spread
from cogmaze.engine.memory import view_table
from cogmaze.engine.tape import Tape
from cogmaze.engine.world import World
from cogmaze.rules import Episode, Step, exp, log, maximum
from cogmaze.task.episodes import ends_episode

Lanes = Any
Agent = Any

view_agent: Any = None
before_training: Any = None
after_choice: Any = None
after_episode: Any = None
after_session: Any = None

# What the terms keep on the agent. The underscores keep clear of a rule's own names.
TERM_NUMBERS = {name: f"{name}__" for name in ("habit_weight", "habit_rate", "forget_factor")}
TERM_TABLES = ("habit__", "bias__")
RECORDED = ("probability", "value", "best_other_value", "value_ahead", "prediction_error")
NEAREST_RUNS = 10


class Setup(NamedTuple):
    """An agent's working memory, and how a row of parameters is spread over it."""

    rows: Floats
    n_rows_a_table: int
    parameter_rows: Ints
    """The row of the agent that takes each parameter."""
    taken: Ints
    """The pairs taken in this episode."""
    is_taken: np.ndarray
    inputs: Floats
    """Room for the softmax's inputs at one decision."""
    has_bias: bool
    has_habit: bool


class Tally(NamedTuple):
    """The episode so far."""

    n_taken: int
    reward: float
    duration: float


def _begin(setup: Setup, parameters: Floats, first_set: int) -> Agent:
    """Make a naive agent whose lanes hold the parameter sets from `first_set` on."""
    agent, rows = view_agent(setup.rows, setup.n_rows_a_table), view_table(setup.rows, 0)
    for row in range(len(setup.rows)):
        rows[row] = 0.0
    agent.forget_factor__ = 1.0
    for lane in range(LANES):
        source = min(first_set + lane, len(parameters) - 1)
        for column, row in enumerate(setup.parameter_rows):
            setup.rows[row, lane] = parameters[source, column]
    before_training(agent)
    return agent


def _preference(agent: Agent, setup: Setup, options: Options, option: int) -> Lanes:
    """Return the softmax's input for an option."""
    pair = options.pair[option]
    preference = agent.inverse_temperature * agent.value[pair]
    if setup.has_bias:
        preference += agent.bias__[options.slot[option]]
    if setup.has_habit:
        preference += agent.habit_weight__ * agent.habit__[pair]
    return preference


def _softmax(agent: Agent, setup: Setup, options: Options, first: int, stop: int) -> Lanes:
    """Leave each option's input, less the largest, in `setup.inputs`; return the denominator."""
    inputs = view_table(setup.inputs, 0)
    largest = spread(-np.inf)
    for option in range(first, stop):
        preference = _preference(agent, setup, options, option)
        inputs[option - first] = preference
        largest = maximum(largest, preference)
    denominator = spread(0.0)
    for i in range(stop - first):
        inputs[i] -= largest
        denominator += exp(inputs[i])
    return denominator


def _best_value(agent: Agent, options: Options, first: int, stop: int) -> Lanes:
    if first == stop:
        return spread(0.0)
    best = agent.value[options.pair[first]]
    for option in range(first + 1, stop):
        best = maximum(best, agent.value[options.pair[option]])
    return best


def _learn(agent: Agent, setup: Setup, options: Options, choice: Any, tally: Tally) -> Any:
    """Let the agent learn from a choice. Return the new tally and the prediction error."""
    action, n_taken = options.pair[choice.option], tally.n_taken
    setup.taken[n_taken] = action
    n_taken += 1 - setup.is_taken[action]
    setup.is_taken[action] = 1
    offered, taken = options.pair[choice.first : choice.stop], setup.taken[:n_taken]

    ahead = _best_value(agent, options, choice.ahead_first, choice.ahead_stop)
    error = after_choice(agent, Step(action, choice.duration, choice.reward, ahead, offered, taken))
    if setup.has_habit:
        for pair in offered:
            agent.habit__[pair] += agent.habit_rate__ * ((pair == action) - agent.habit__[pair])

    tally = Tally(n_taken, tally.reward + choice.reward, tally.duration + choice.duration)
    if choice.ends_episode:
        after_episode(agent, Episode(tally.reward, tally.duration, taken))
        for pair in taken:
            setup.is_taken[pair] = 0
        tally = Tally(0, 0.0, 0.0)
    return tally, error


def _end_session(agent: Agent) -> None:
    after_session(agent)
    for pair in range(len(agent.value)):
        agent.value[pair] *= agent.forget_factor__


def replay(tape: Tape, setup: Setup, parameters: Floats, totals: Floats) -> None:
    """Write the log-likelihood of each session under each parameter set.

    `totals` is indexed by block of LANES parameter sets, session and lane.
    """
    options, inputs = tape.options, view_table(setup.inputs, 0)
    for block in range(len(totals)):
        agent, tally = _begin(setup, parameters, block * LANES), Tally(0, 0.0, 0.0)
        for session in range(len(tape.session_boundaries) - 1):
            # One logarithm serves many denominators. Each is at most the number of options,
            # so `ceiling` bounds their product and says when it might overflow.
            total, product, ceiling = spread(0.0), spread(1.0), 1.0
            for t in range(tape.session_boundaries[session], tape.session_boundaries[session + 1]):
                choice = tape.choices[t]
                chosen, first, stop = np.int64(choice.option), choice.first, choice.stop
                if stop - first == 2:
                    other = np.int64(first + stop) - 1 - chosen
                    lead = _preference(agent, setup, options, chosen)
                    lead -= _preference(agent, setup, options, other)
                    product *= 1.0 + exp(-abs(lead))
                    total += 0.5 * (lead - abs(lead))
                else:
                    product *= _softmax(agent, setup, options, np.int64(first), np.int64(stop))
                    total += inputs[chosen - first]
                ceiling *= stop - first
                if ceiling > 1e290:
                    total, product, ceiling = total - log(product), spread(1.0), 1.0
                tally, _ = _learn(agent, setup, options, choice, tally)
            _end_session(agent)
            view_table(totals[block], 0)[session] = total - log(product)


def _probabilities(
    agent: Agent, setup: Setup, options: Options, first: int, stop: int, out: Floats, at: int
) -> None:
    """Write the first parameter set's probability of each option, from `out[at]` on."""
    denominator = first_lane(_softmax(agent, setup, options, first, stop))
    for i in range(stop - first):
        out[at + i] = np.exp(setup.inputs[i, 0]) / denominator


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
    agent, tally = _begin(setup, parameters, 0), Tally(0, 0.0, 0.0)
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
                        _probabilities(agent, setup, options, ends[0], ends[1], chance, slot)
                    if slots.parent[slot] != NONE:
                        chance[slot] *= chance[slots.parent[slot]]
                    if slots.route[slot] != NONE and chance[slot] != 0:
                        entropy[route] -= chance[slot] * np.log2(chance[slot])
                        expected[stage[route], slots.route[slot]] += chance[slot]
                    slot += 1
                route += 1

            _probabilities(agent, setup, options, first, np.int64(stop), chance, 0)
            rival = spread(-np.inf)
            for option in range(first, stop):
                if option != chosen:
                    rival = maximum(rival, agent.value[options.pair[option]])
            ahead = _best_value(agent, options, choice.ahead_first, choice.ahead_stop)
            per_choice[t, 0] = chance[chosen - first]
            per_choice[t, 1] = first_lane(agent.value[options.pair[chosen]])
            per_choice[t, 2] = first_lane(rival) if stop - first > 1 else np.nan
            per_choice[t, 3] = first_lane(ahead)
            tally, error = _learn(agent, setup, options, choice, tally)
            per_choice[t, 4] = first_lane(error)
        _end_session(agent)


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
    _probabilities(agent, setup, atlas.options, first + shift, stop + shift, run.chance, 0)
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
    agent, tally = _begin(setup, parameters, 0), Tally(0, 0.0, 0.0)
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
                tally, _ = _learn(agent, setup, options, choice, tally)
        _end_session(agent)
    return True
