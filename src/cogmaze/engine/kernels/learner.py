"""One learner's pass over some steps.

Nothing here is called as it stands. `compiler` copies this file's functions for each rule, with
the placeholders bound to that rule's methods.
"""

import math
from typing import Any

import numpy as np

from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.entries import UNMET
from cogmaze.engine.kernels.memory import (
    DESCRIBE,
    LEARN,
    LENGTH,
    PROBABILITY_ROW,
    START,
    Memory,
    Tape,
    take_up_condition,
)
from cogmaze.engine.kernels.walk import ENDS_EPISODE, ENDS_ROUTE, NEW_ANIMAL, STARTS_AFRESH
from cogmaze.engine.lanes import first_lane, spread
from cogmaze.engine.offers import make_offer
from cogmaze.engine.pointers import point_to, span
from cogmaze.engine.types import entries_of, reading, tables_of, view_table
from cogmaze.jit import as_int
from cogmaze.rules import Episode, Option, Step, exp, maximum
from cogmaze.rules.rule import State

TREND_ROUTES = 100

# The placeholders.
view_agent: Any = None
view_graph: Any = None
preference: Any = None
before_training: Any = None
before_choice: Any = None
after_choice: Any = None
after_route: Any = None
after_episode: Any = None
after_session: Any = None
N_LOADED = N_NUMBERS = N_TABLES = 0
SURPRISE_ROW = NONE
LISTS_TAKEN = SUMS_EPISODES = SUMS_ROUTES = False


def run(tape: Tape, memory: Memory, i: int, start: int, stop: int, mode: int) -> None:
    """Write learner `i`'s weighted preferences at steps `start` to `stop`.

    With LEARN in `mode`, it first learns from the step before each one. That waits until now
    because a prediction error needs the next step's options.
    """
    learner = memory.learners[i]
    rows = view_table(memory.rows, 0)
    tables = memory.tables[learner.first_table :]
    out = view_table(memory.rows, learner.out)
    lists = _lists(memory, learner)
    if not learner.has_begun:
        _begin(tape, memory, learner, tables, tape.steps[start])
    agent = view_agent(memory.rows, learner.numbers, tables, tape.entries)
    k = 0
    # The trend's factor holds for a whole piece.
    growth = spread(1.0)
    grown_at = NONE
    for t in range(np.uint64(start), np.uint64(stop)):
        step = tape.steps[t]
        position = step.position
        n_options = as_int(step.n_options)
        if mode & LEARN and _grow_tables(agent, tables, position):
            agent = view_agent(memory.rows, learner.numbers, tables, tape.entries)
        if mode & LEARN and t:
            last = tape.steps[t - np.uint64(1)]
            then = _agent_at(tape, memory, learner, agent, last, last.piece)
            _learn(then, rows, learner, lists, last, step, mode)
        if mode & LEARN and step.ends & STARTS_AFRESH:
            _start_afresh(tape, memory, learner, tables, step)
            if step.ends & NEW_ANIMAL:
                learner.n_routes = 0
        agent = _agent_at(tape, memory, learner, agent, step, step.piece)
        if mode & LEARN and step.decision != NONE:
            take_up_condition(tape, memory, learner.first_varied, learner.n_varied, step.piece)
            before_choice(agent)
        if learner.has_trend and step.piece != grown_at:
            growth = exp(agent.trend__ * math.log(1 + learner.n_routes / TREND_ROUTES))
            grown_at = step.piece if step.decision != NONE else NONE
        weight = agent.inverse_temperature * growth
        for rank in range(n_options):
            worth = spread(preference(agent, Option(position + rank, False, spread(np.nan))))
            out[k + rank] = weight * worth
            if mode & DESCRIBE:
                rows[learner.values + rank] = worth
        k += n_options
        if step.decision == NONE:
            # This step's piece is the next session's first, whose columns are not known yet.
            after_session(_agent_at(tape, memory, learner, agent, step, max(step.piece - 1, 0)))
            agent.value.scale(agent.retention__)
            _clear_no_entry(agent)


def _lists(memory: Memory, learner: Any) -> tuple[Any, Any, Any]:
    """Point to this episode's entries, a flag for each entry, and this route's entries."""
    first = learner.lists
    length = learner.capacity
    lists = memory.lists
    return (
        point_to(lists, first),
        point_to(lists, first + length),
        point_to(lists, first + 2 * length),
    )


def _agent_at(tape: Tape, memory: Memory, learner: Any, agent: Any, step: Any, piece: int) -> Any:
    """Return the rule's `self`, with a piece's columns and the graph as it is at a step."""
    cells = point_to(tape.cells, piece * tape.cells.shape[1] + learner.first_column)
    return reading(agent, cells, view_graph(memory.lists, step))


def _begin(tape: Tape, memory: Memory, learner: Any, tables: Any, step: Any) -> None:
    """Start training. A rule may change its parameters, so a copy is kept after its numbers."""
    numbers = view_table(memory.rows, learner.numbers)
    for number in range(N_LOADED):
        numbers[N_NUMBERS + number] = numbers[number]
    for k in range(len(tables_of(view_agent(memory.rows, 0, tables, tape.entries)))):
        tables[k, LENGTH] = 1
    learner.has_begun = True
    learner.n_routes = 0
    _start_afresh(tape, memory, learner, tables, step)


def _start_afresh(tape: Tape, memory: Memory, learner: Any, tables: Any, step: Any) -> None:
    """Forget all that was learnt. The count of routes, which `trend` reads, goes on."""
    numbers = view_table(memory.rows, learner.numbers)
    for number in range(N_LOADED):
        numbers[number] = numbers[N_NUMBERS + number]
    for number in range(N_LOADED, N_NUMBERS):
        numbers[number] = 0.0
    for k in range(N_TABLES):
        for entry in range(NONE, tables[k, LENGTH]):
            view_table(memory.rows, tables[k, START])[entry] = 0.0
    _clear_episode(learner, _lists(memory, learner))
    _clear_route(learner)
    take_up_condition(tape, memory, learner.first_varied, learner.n_varied, step.piece)
    agent = view_agent(memory.rows, learner.numbers, tables, tape.entries)
    before_training(_agent_at(tape, memory, learner, agent, step, step.piece))
    _clear_no_entry(agent)


def _grow_tables(agent: Any, tables: Any, position: int) -> bool:
    """Start each newly met entry as a copy of UNMET. Return whether any table grew."""
    has_grown = False
    for k, table in enumerate(tables_of(agent)):
        n_met = entries_of(table)[position - 2]
        if n_met >= len(table):
            for entry in range(len(table), n_met + 1):
                table[entry] = table[UNMET]
            tables[k, LENGTH] = n_met + 1
            has_grown = True
    return has_grown


def _learn(
    agent: Any, rows: Any, learner: Any, lists: Any, step: Any, following: Any, mode: int
) -> None:
    """Call `after_choice` for a step, and `after_route` or `after_episode` if it ends one."""
    if step.chosen != NONE:
        seen = _step_for_rule(agent, rows, learner, lists, step, following)
        error = after_choice(agent, seen)
        learner.n_routes += (step.ends & ENDS_ROUTE) != 0
        if mode & DESCRIBE:
            learner.ahead = first_lane(seen.ahead)
            learner.error = first_lane(error)
            if SURPRISE_ROW != NONE:
                learner.surprise = first_lane(rows[learner.numbers + SURPRISE_ROW])
        if SUMS_ROUTES:
            _sum_route(agent, learner, lists[2], step, seen.action)
        if SUMS_EPISODES:
            learner.n_choices += 1
            learner.episode_reward += step.reward
            learner.episode_duration += step.duration
    if LISTS_TAKEN and step.ends & ENDS_EPISODE:
        if learner.n_choices:
            taken = span(lists[0], 0, learner.n_taken)
            after_episode(agent, Episode(learner.episode_reward, learner.episode_duration, taken))
        _clear_episode(learner, lists)
    _clear_no_entry(agent)


def _step_for_rule(
    agent: Any, rows: Any, learner: Any, lists: Any, step: Any, following: Any
) -> Step:
    """Return a step as a rule sees it."""
    entries = entries_of(agent.value)
    first = step.position
    taken, is_taken, _ = lists
    action = as_int(entries[first + step.chosen])
    if LISTS_TAKEN and action != NONE:
        # It is always written, but counted only if new. That avoids a branch.
        taken[learner.n_taken] = action
        learner.n_taken += 1 - is_taken[action]
        is_taken[action] = 1

    n_ahead = 0 if step.ends & learner.blind_after else following.n_options
    next_first = Option(following.position if n_ahead else 0, False, spread(np.nan))
    ahead = agent.value[next_first]
    for rank in range(1, n_ahead):
        ahead = maximum(ahead, agent.value[entries[following.position + rank]])

    chosen = Option(first + step.chosen, True, rows[PROBABILITY_ROW + step.chosen])
    return Step(
        action,
        step.duration,
        step.reward,
        ahead,
        span(entries, first + step.n_options, entries[first - 1]),
        span(taken, 0, learner.n_taken),
        chosen,
        make_offer(first, step.n_options, step.chosen, rows, PROBABILITY_ROW),
        State(chosen.position),
        State(next_first.position),
    )


def _sum_route(agent: Any, learner: Any, taken: Any, step: Any, action: int) -> None:
    """Add a step to its route's totals, and call `after_route` if the route ends."""
    is_new = action != NONE
    for k in range(learner.n_taken_on_route):
        is_new &= taken[k] != action
    taken[learner.n_taken_on_route] = action
    learner.n_taken_on_route += is_new
    learner.route_reward += step.reward
    learner.route_duration += step.duration
    if step.ends & ENDS_ROUTE:
        on_route = span(taken, 0, learner.n_taken_on_route)
        after_route(agent, Episode(learner.route_reward, learner.route_duration, on_route))
        _clear_route(learner)


def _clear_no_entry(agent: Any) -> None:
    """Reset each table's row for "no entry" to 0, in case the rule wrote to it."""
    for table in tables_of(agent):
        table[NONE] = 0.0


def _clear_route(learner: Any) -> None:
    learner.n_taken_on_route = 0
    learner.route_reward = 0.0
    learner.route_duration = 0.0


def _clear_episode(learner: Any, lists: Any) -> None:
    taken, is_taken, _ = lists
    for k in range(learner.n_taken):
        is_taken[taken[k]] = 0
    learner.n_choices = learner.n_taken = 0
    learner.episode_reward = learner.episode_duration = 0.0
