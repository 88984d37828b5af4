"""The layout of an agent's memory, and the calls from a kernel to its compiled learners."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels.entries import Entries
from cogmaze.engine.kernels.softmax import Lanes, exponentiate
from cogmaze.engine.lanes import LANES
from cogmaze.engine.pointers import point_to
from cogmaze.engine.types import view_table
from cogmaze.jit import as_int, inline

LEARN = 1
"""A flag of a learner's mode: learn before giving preferences."""
DESCRIBE = 2
"""Another: record values for `by_choice`."""

START, LENGTH, VIEW = range(3)
"""The columns of `Memory.tables`."""

TARGET, FIRST_LEVEL, CONDITION = range(3)
"""The columns of `Memory.varied`: two rows, and a column of the tape's cells."""

LAPSE_ROW = 0
PROBABILITY_ROW = 1
"""Where the last decision's probabilities begin."""

LEARNER = np.dtype(
    [
        ("address", np.int64),  # of its rule's compiled code
        ("numbers", np.int64),  # the row of its first number
        ("first_table", np.int64),
        ("first_column", np.int64),
        ("first_varied", np.int64),
        ("n_varied", np.int64),
        ("out", np.int64),  # the row where it writes preferences
        ("values", np.int64),  # the row where it notes them, before weighting
        ("lists", np.int64),  # where its lists of entries begin
        ("capacity", np.int64),  # the length of each list
        ("blind_after", np.int64),  # the ENDS_ flags at which its look-ahead stops
        ("has_trend", np.int64),
        ("has_begun", np.int64),
        ("n_routes", np.int64),  # so far, with forced routes but no irregular pieces
        ("n_choices", np.int64),  # in this episode
        ("n_taken", np.int64),
        ("n_taken_on_route", np.int64),
        ("episode_reward", np.float64),
        ("episode_duration", np.float64),
        ("route_reward", np.float64),
        ("route_duration", np.float64),
        ("ahead", np.float64),
        ("error", np.float64),
        ("surprise", np.float64),
    ]
)


class Tape(NamedTuple):
    """A subject's steps under one map, with all that learners read at each."""

    steps: np.ndarray
    """(steps,) of STEP."""
    entries: Entries
    """(views, positions). See `entries.FIRST_POSITION`."""
    cells: Floats
    """(pieces + 1, columns): the columns that rules read, then the level of each variation."""


class Memory(NamedTuple):
    """All of an agent's parameters and learnt values. Not thread-safe."""

    rows: Floats
    """(rows, LANES)."""
    learners: np.ndarray
    """(learners,) of LEARNER."""
    tables: Ints
    """(tables, 3): the learners' tables, and then the biases'."""
    n_biases: int
    lists: Entries
    """The packed graph, if a rule sees it, and then each learner's lists of entries."""
    sums: int
    """The row where the parts' preferences are summed. The first learner writes there."""
    varied: Ints
    """(varied parameters, 3): those with a row for each condition. Any lapse comes first."""
    scales: Floats
    """For each row, what the parameter that is loaded there is multiplied by: a slope's number."""


@intrinsic
def _call(typing: Any, address: Any, tape: Any, memory: Any, *numbers: Any) -> Any:
    """Call a compiled `learner.run` by its address, and pass on any exception."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention = context.call_conv
        kinds = (tape, memory, *[types.intp] * 4)
        pointer = convention.get_function_type(types.none, kinds).as_pointer()
        given = [*arguments[1:3], *cgutils.unpack_tuple(builder, arguments[3])]
        code = builder.inttoptr(arguments[0], pointer)
        status, _ = convention.call_function(builder, code, types.none, kinds, given)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(address, tape, memory, types.StarArgUniTuple(types.intp, 4)), generate


@inline
def run_learners(tape: Tape, memory: Memory, start: int, stop: int, mode: int) -> None:
    """Have each learner write its preferences at these steps, learning from each one before."""
    for i in range(len(memory.learners)):
        _call(memory.learners[i].address, tape, memory, i, start, stop, mode)


@inline
def make_naive(memory: Memory, loads: Ints, parameters: Floats, first_set: int) -> None:
    """Load LANES parameter sets, from `first_set` on, and reset the learners.

    `parameters` is (sets, parameters), and each row of `loads` is (memory row, parameter).
    """
    for lane in range(LANES):
        source = min(first_set + lane, len(parameters) - 1)
        for i in range(len(loads)):
            row = loads[i, 0]
            memory.rows[row, lane] = parameters[source, loads[i, 1]] * memory.scales[row]
    for i in range(len(memory.learners)):
        memory.learners[i].has_begun = False


@inline
def take_up_condition(tape: Tape, memory: Memory, first: int, count: int, piece: int) -> None:
    """Copy each of some varied parameters' values, at a piece's condition, to its working row."""
    rows = view_table(memory.rows, 0)
    varied = memory.varied
    for i in range(first, first + count):
        level = as_int(tape.cells[piece, varied[i, CONDITION]])
        rows[varied[i, TARGET]] = rows[varied[i, FIRST_LEVEL] + level]


@inline
def lapse_at(tape: Tape, memory: Memory, piece: int) -> Lanes:
    """Return the lapse rate at a piece; 0 if the agent has none."""
    is_varied = len(memory.varied) > 0 and memory.varied[0, TARGET] == LAPSE_ROW
    take_up_condition(tape, memory, 0, as_int(is_varied), piece)
    return view_table(memory.rows, 0)[LAPSE_ROW]


@inline
def run_stretch(tape: Tape, memory: Memory, stretches: Ints, s: int) -> None:
    """Learn through a stretch of steps, and sum the parts' preferences at each.

    With a stretch for every step, the learners are also told the policy.
    """
    start = stretches[s]
    run_learners(tape, memory, start, stretches[s + 1], LEARN)
    if len(memory.learners) != 1 or memory.n_biases:
        add_up(tape, memory, start, stretches[s + 1])
    if len(stretches) > len(tape.steps) and tape.steps[start].chosen != NONE:
        write_policy(tape, memory, tape.steps[start], PROBABILITY_ROW)


@inline
def add_up(tape: Tape, memory: Memory, start: int, stop: int) -> None:
    """Sum the parts' preferences at these steps, in the rows of the first learner's."""
    sums = view_table(memory.rows, memory.sums)
    n_options = 0
    for t in range(np.uint64(start), np.uint64(stop)):
        n_options += tape.steps[t].n_options
    for k in range(0 if len(memory.learners) else n_options):
        sums[k] = 0.0
    for i in range(1, len(memory.learners)):
        preferences = view_table(memory.rows, memory.learners[i].out)
        for k in range(n_options):
            sums[k] += preferences[k]
    for i in range(len(memory.tables) - memory.n_biases, len(memory.tables)):
        levels = view_table(memory.rows, memory.tables[i, START])
        entries = point_to(tape.entries, memory.tables[i, VIEW] * tape.entries.shape[1])
        k = 0
        for t in range(np.uint64(start), np.uint64(stop)):
            step = tape.steps[t]
            for position in range(step.position, step.position + step.n_options):
                sums[k] += levels[entries[position]]
                k += 1


@inline
def write_policy(tape: Tape, memory: Memory, step: Any, first_row: int) -> None:
    """Turn one decision's summed preferences into each option's probability."""
    rows = view_table(memory.rows, 0)
    sums = view_table(memory.rows, memory.sums)
    n_options = as_int(step.n_options)
    lapse = lapse_at(tape, memory, step.piece)
    _, denominator = exponentiate(sums, n_options, view_table(memory.rows, first_row))
    # This is `with_lapse`, with the divisions taken out of the loop.
    share = (1.0 - lapse) / denominator
    floor = lapse * (1.0 / n_options)
    for rank in range(n_options):
        rows[first_row + rank] = share * rows[first_row + rank] + floor
