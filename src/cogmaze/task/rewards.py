"""The task's reward rule, for simulation. Fitting uses the logged rewards instead."""

import runpy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from cogmaze.arrays import Bools, Floats, Ints
from cogmaze.errors import CogmazeError
from cogmaze.task.arena import GOAL, PROBE
from cogmaze.task.names import Names, says_yes
from cogmaze.task.schema import Alternation, Payment
from cogmaze.task.task import Task

MAX_TABLE_SIZE = 5_000_000
MAX_PAID_ONCE = 12
"""Each set of these that may have been visited is a state of its own."""

Context = Mapping[str, str]
Memory = tuple[int, ...]
"""The feeders that a rule keeps in mind. The last is where the animal stands."""


class Pieces(Protocol):
    """What the reward rule needs to know of a subject's record."""

    @property
    def session(self) -> Ints: ...
    @property
    def start(self) -> Ints: ...
    @property
    def end(self) -> Ints: ...
    @property
    def route(self) -> Ints: ...
    @property
    def ends_episode(self) -> Bools: ...
    @property
    def cue(self) -> Ints: ...
    @property
    def context(self) -> Ints: ...
    @property
    def contexts(self) -> Sequence[tuple[str, ...]]: ...


class RewardRule(Protocol):
    """A reward rule, as a state machine whose state is a `Memory`."""

    def arrive(self, memory: Memory, feeder: int, context: Context) -> Memory:
        """Return the memory after an arrival at a feeder."""

    def chance(self, memory: Memory, route: int, context: Context) -> float:
        """Return the probability that a route is rewarded."""


def named_values(task: Task, column: str) -> Names:
    """Return the values that the task tells apart in a column that its reward rule reads."""
    trials, rewards = task.file.trials, task.file.rewards
    if trials and column == trials.cue:
        return Names(trials.cues)
    named = [p.when[column] for p in (rewards.pay if rewards else ()) if column in p.when]
    return Names(named or task.maze.feeders)


class _Payments:
    """Pays for the routes, or sequences of feeders, that are listed under `pay`."""

    def __init__(self, task: Task, payments: list[Payment]) -> None:
        self.ends = [task.maze.index[route[-1]] for route in task.maze.routes]
        self.payments = [
            (task.route(p.route) if p.route else None, tuple(map(task.feeder, p.feeders)), p)
            for p in payments
        ]
        self.length = max(1, *(len(p.feeders) - 1 for p in payments))
        self.meaning = cache(lambda column, word: named_values(task, column).only(word))

    def arrive(self, memory: Memory, feeder: int, context: Context) -> Memory:
        return (*memory, feeder)[-self.length :]

    def chance(self, memory: Memory, route: int, context: Context) -> float:
        visited = (*memory, self.ends[route])
        for paid_route, feeders, payment in self.payments:
            matches = visited[-len(feeders) :] == feeders if feeders else route == paid_route
            if matches and self.applies(payment, context):
                return self.chance_of(payment, context)
        return 0.0

    def applies(self, payment: Payment, context: Context) -> bool:
        wanted = payment.when.items()
        return all(self.meaning(c, context[c]) == self.meaning(c, v) for c, v in wanted)

    def chance_of(self, payment: Payment, context: Context) -> float:
        given = payment.probability
        return _read_chance(given, context[given]) if isinstance(given, str) else given


class _Once(_Payments):
    """Pays each feeder once a trial. Its memory holds the baited feeders already visited."""

    def __init__(self, task: Task, payments: list[Payment]) -> None:
        super().__init__(task, payments)
        self.baited = {self.ends[route] for route in task.payable}

    def arrive(self, memory: Memory, feeder: int, context: Context) -> Memory:
        return (*sorted(self.baited.intersection(memory) - {feeder}), feeder)

    def chance(self, memory: Memory, route: int, context: Context) -> float:
        return 0.0 if self.ends[route] in memory else super().chance(memory, route, context)

    def is_spent(self, memory: Memory, context: Context) -> bool:
        """Say whether every feeder that would pay has been visited."""
        return not any(
            self.chance_of(payment, context)
            for route, feeders, payment in self.payments
            if (feeders[-1] if route is None else self.ends[route]) not in memory
            and self.applies(payment, context)
        )


def _read_chance(column: str, cell: str) -> float:
    with suppress(ValueError):
        chance = float(cell.replace(",", ".").removesuffix("%")) / (100 if "%" in cell else 1)
        if 0 <= chance <= 1:
            return chance
    found = f'holds "{cell}"' if cell else "is missing or blank"
    raise CogmazeError(
        f'The chance of reward comes from the column "{column}", which {found}. Give a number '
        "from 0 to 1 on every row or, to simulate without data, under columns in [rewards]."
    )


class _Alternation:
    """Pays for alternating between outer wells. Its memory holds the last one visited."""

    def __init__(self, task: Task, wells: Alternation) -> None:
        self.task = task
        self.wells = wells
        self._feeder = cache(task.feeder)

    def _in_force(self, context: Context) -> list[int]:
        """Return the centre well and then the outer ones, or nothing if any is blank."""
        names = [self.wells.centre, *self.wells.outer]
        if self.wells.columns:
            names = [context[column] for column in self.wells.columns]
        return [self._feeder(name) for name in names] if all(names) else []

    def arrive(self, memory: Memory, feeder: int, context: Context) -> Memory:
        outer = [well for well in memory if well in self._in_force(context)[1:]]
        return (*outer[-1:], feeder)

    def chance(self, memory: Memory, route: int, context: Context) -> float:
        if not (wells := self._in_force(context)):
            return 1.0
        centre, *outer = wells
        end = self.task.maze.index[self.task.maze.routes[route][-1]]
        if end == centre:
            return float(memory[-1] != centre)
        return float(end in outer and memory[-1] == centre and end not in memory)


class _Function:
    """Pays as the user's own Python function says."""

    def __init__(self, task: Task, reference: str, history: int) -> None:
        file, name = reference.rsplit(":", 1)
        self.maze = task.maze
        self.history = history
        self.path = task.source.parent / file
        if not task.may_run_code:
            raise CogmazeError(
                f"{self.path}: code that is stored with results is not run unasked. Pass your own "
                "task file as the task or, if you trust this code, copy the results' task.toml "
                f"to {task.source} and pass that."
            )
        try:
            self.function: Callable[..., float] = runpy.run_path(str(self.path))[name]
        except Exception as error:
            raise CogmazeError(
                f'{self.path}: cannot load the reward function "{name}": {error!r}'
            ) from error

    def arrive(self, memory: Memory, feeder: int, context: Context) -> Memory:
        return (*memory, feeder)[-self.history :]

    def chance(self, memory: Memory, route: int, context: Context) -> float:
        nodes = self.maze.routes[route]
        history = tuple(self.maze.feeders[f] for f in memory)
        call = f"{self.path}: for the route {nodes} after {history}, the reward function"
        try:
            chance = float(self.function(nodes, history, dict(context)))
        except Exception as error:
            raise CogmazeError(f"{call} failed: {error!r}") from error
        if not 0 <= chance <= 1:
            raise CogmazeError(f"{call} gave {chance}. Return a probability from 0 to 1.")
        return chance


class _Assay:
    """Pays for reaching an arena's goal, unless in a probe trial. With no arena, nothing pays."""

    def __init__(self, task: Task) -> None:
        self.maze = task.maze

    def arrive(self, memory: Memory, feeder: int, context: Context) -> Memory:
        return (feeder,)

    def chance(self, memory: Memory, route: int, context: Context) -> float:
        return float(self.maze.routes[route][-1] == _goal_in_force(context))


def _goal_in_force(context: Context) -> str | None:
    return None if says_yes(context.get(PROBE, "")) else context.get(GOAL)


def reward_rule(task: Task) -> RewardRule:
    """Return the reward rule that a task describes."""
    rewards = task.file.rewards
    if rewards is None and task.assay:
        return _Assay(task)
    if rewards is None:
        raise CogmazeError(
            f'The task "{task.name}" has no reward rule, so a simulated animal cannot be paid. '
            "Add a [rewards] section to its file."
        )
    if rewards.function:
        return _Function(task, rewards.function, rewards.history)
    if rewards.alternation:
        return _Alternation(task, rewards.alternation)
    if rewards.once:
        return _Once(task, rewards.pay)
    return _Payments(task, rewards.pay)


def _spell_out(task: Task, contexts: Sequence[tuple[str, ...]]) -> list[Context]:
    """Return every combination of a context and a cue, in the order of `condition_of`."""
    column = task.file.trials.cue if task.file.trials else None
    cues = [{column: cue} for cue in task.cues] if column else [{}]
    return [dict(zip(task.context_columns, c, strict=True)) | cue for c in contexts for cue in cues]


def condition_of(task: Task, context: Ints, cue: Ints) -> Ints:
    """Combine a context and a cue into an index of the reward table."""
    return context * max(1, len(task.cues)) + cue


def _recall(task: Task, rule: RewardRule, subject: Pieces) -> Iterator[tuple[Memory, int]]:
    """Yield the rule's memory at the start of each piece, and the piece's condition."""
    contexts = _spell_out(task, subject.contexts)
    is_put = np.diff(subject.session, prepend=-1) != 0
    if task.is_carried:
        is_put[1:] |= subject.ends_episode[:-1]
    columns = (is_put, subject.start, condition_of(task, subject.context, subject.cue))

    @cache
    def arrive(memory: Memory, feeder: int, condition: int) -> Memory:
        return rule.arrive(memory, feeder, contexts[condition])

    memory: Memory = ()
    for afresh, start, condition in zip(*(c.tolist() for c in columns), strict=True):
        memory = arrive(() if afresh else memory, start, condition)
        yield memory, condition


def reward_chances(task: Task, subject: Pieces) -> Floats:
    """Return the chance that the rule pays each of a subject's pieces; 0 if it is irregular."""
    rule, contexts = reward_rule(task), _spell_out(task, subject.contexts)

    @cache
    def chance(case: tuple[Memory, int], route: int) -> float:
        memory, condition = case
        return rule.chance(memory, route, contexts[condition]) if route >= 0 else 0.0

    return np.array(list(map(chance, _recall(task, rule, subject), subject.route.tolist())))


def chances_on_offer(task: Task, subject: Pieces) -> Floats:
    """Return the chance that each route would pay, as (pieces, routes).

    It is 0 for routes that do not leave the piece's starting feeder.
    """
    rule = reward_rule(task)
    chances = np.zeros((len(subject.route), len(task.maze.routes)))
    contexts = _spell_out(task, subject.contexts)
    for row, (memory, c) in zip(chances, _recall(task, rule, subject), strict=True):
        for route in task.maze.routes_from[memory[-1]]:
            row[route] = rule.chance(memory, route, contexts[c])
    return chances


def ends_finished(task: Task, subject: Pieces) -> Bools:
    """Say which pieces end at a goal, or with nothing left to collect."""
    finished = task.maze.is_goal(subject.end)
    if task.arena:
        finished |= reward_chances(task, subject) > 0
    if isinstance(rule := reward_rule(task), _Once):
        pieces = zip(_recall(task, rule, subject), subject.end.tolist(), strict=True)
        contexts = _spell_out(task, subject.contexts)
        finished |= [rule.is_spent((*memory, end), contexts[c]) for (memory, c), end in pieces]
    return finished


class RewardTable(NamedTuple):
    """A reward rule as a state machine that compiled code can run.

    States below the number of feeders are those of an animal that has just been put there. `chance`
    and `next_state` are (conditions, states, rank of a route among those from its feeder).
    """

    chance: Floats
    next_state: Ints
    ends_trial: Bools
    """By condition and state: whether that is at a goal, or has nothing left to collect."""
    feeder: Ints
    """By state."""


def tabulate_rewards(task: Task, contexts: Sequence[tuple[str, ...]]) -> RewardTable:
    """Tabulate a task's reward rule over every state that it can reach."""
    maze = task.maze
    rule = reward_rule(task)
    conditions = _spell_out(task, contexts)
    if isinstance(rule, _Once) and len(rule.baited) > MAX_PAID_ONCE:
        raise CogmazeError(
            f'In "{task.name}", {len(rule.baited)} feeders each pay once, and at most '
            f"{MAX_PAID_ONCE} can be simulated. It can still be fitted."
        )
    width = max(map(len, maze.routes_from))
    memories: list[Memory] = [(feeder,) for feeder in range(len(maze.feeders))]
    states = {memory: state for state, memory in enumerate(memories)}
    chance, next_state = [], []
    # Breadth-first search: each new memory is appended, and so is visited in its turn.
    for memory in memories:
        if len(memories) * len(conditions) * width > MAX_TABLE_SIZE:
            raise CogmazeError(
                f'The reward rule of "{task.name}" has more than {MAX_TABLE_SIZE:,} cases. '
                "Give it a shorter history or fewer columns."
            )
        chance.append(np.zeros((len(conditions), width)))
        next_state.append(np.zeros((len(conditions), width), dtype=np.int64))
        for c, context in enumerate(conditions):
            for rank, route in enumerate(maze.routes_from[memory[-1]]):
                after = rule.arrive(memory, maze.index[maze.routes[route][-1]], context)
                if after not in states:
                    states[after] = len(memories)
                    memories.append(after)
                chance[-1][c, rank] = rule.chance(memory, route, context)
                next_state[-1][c, rank] = states[after]
    feeder = np.array([memory[-1] for memory in memories])
    at_goal = maze.is_goal(feeder)
    ends_trial = np.tile(at_goal, (len(conditions), 1))
    if task.arena:
        ends_trial |= [
            [node == _goal_in_force(each) for node in maze.feeders] for each in conditions
        ]
    if task.is_carried and isinstance(rule, _Once):
        ends_trial |= [[rule.is_spent(memory, each) for memory in memories] for each in conditions]
    return RewardTable(np.stack(chance, axis=1), np.stack(next_state, axis=1), ends_trial, feeder)
