"""How an agent starts, chooses and learns: the steps that all three loops share."""

from typing import Any, NamedTuple

import numpy as np

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.chart import Options
from cogmaze.engine.lanes import LANES, first_lane, spread
from cogmaze.engine.memory import view_table
from cogmaze.rules import Episode, Step, exp, maximum

Lanes = Any
Agent = Any
Index = int | np.int64

# The compiler binds these to a rule's own.
view_agent: Any = None
before_training: Any = None
after_choice: Any = None
after_episode: Any = None
after_session: Any = None

# What the terms keep on the agent. The underscores keep clear of a rule's own names.
TERM_NUMBERS = {name: f"{name}__" for name in ("habit_weight", "habit_rate", "forget_factor")}
TERM_TABLES = ("habit__", "bias__")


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


def begin(setup: Setup, parameters: Floats, first_set: int) -> Agent:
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


def preference_for(agent: Agent, setup: Setup, options: Options, option: Index) -> Lanes:
    """Return the softmax's input for an option."""
    pair = options.pair[option]
    preference = agent.inverse_temperature * agent.value[pair]
    if setup.has_bias:
        preference += agent.bias__[options.slot[option]]
    if setup.has_habit:
        preference += agent.habit_weight__ * agent.habit__[pair]
    return preference


def softmax(agent: Agent, setup: Setup, options: Options, first: Index, stop: Index) -> Lanes:
    """Leave each option's input, less the largest, in `setup.inputs`; return the denominator."""
    inputs = view_table(setup.inputs, 0)
    largest = spread(-np.inf)
    for option in range(first, stop):
        preference = preference_for(agent, setup, options, option)
        inputs[option - first] = preference
        largest = maximum(largest, preference)
    denominator = spread(0.0)
    for i in range(stop - first):
        inputs[i] -= largest
        denominator += exp(inputs[i])
    return denominator


def best_value(agent: Agent, options: Options, first: Index, stop: Index) -> Lanes:
    if first == stop:
        return spread(0.0)
    best = agent.value[options.pair[first]]
    for option in range(first + 1, stop):
        best = maximum(best, agent.value[options.pair[option]])
    return best


def learn(agent: Agent, setup: Setup, options: Options, choice: Any, tally: Tally) -> Any:
    """Let the agent learn from a choice. Return the new tally and the prediction error."""
    action, n_taken = options.pair[choice.option], tally.n_taken
    setup.taken[n_taken] = action
    n_taken += 1 - setup.is_taken[action]
    setup.is_taken[action] = 1
    offered, taken = options.pair[choice.first : choice.stop], setup.taken[:n_taken]

    ahead = best_value(agent, options, choice.ahead_first, choice.ahead_stop)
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


def end_session(agent: Agent) -> None:
    after_session(agent)
    for pair in range(len(agent.value)):
        agent.value[pair] *= agent.forget_factor__


def write_probabilities(
    agent: Agent, setup: Setup, options: Options, first: Index, stop: Index, out: Floats, at: Index
) -> None:
    """Write the first parameter set's probability of each option, from `out[at]` on."""
    denominator = first_lane(softmax(agent, setup, options, first, stop))
    for i in range(stop - first):
        out[at + i] = np.exp(setup.inputs[i, 0]) / denominator
