"""Compiling a rule, and turning Numba's errors into messages for its author."""

import dis
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numba

from cogmaze.engine.agent import MODIFIER_FIELDS, Agent
from cogmaze.engine.decisions import NONE
from cogmaze.engine.kernels import learner
from cogmaze.engine.kernels.graph import view_graph, view_nothing
from cogmaze.engine.kernels.memory import LEARNER, Memory, Tape
from cogmaze.engine.kernels.walk import STEP
from cogmaze.engine.types import (
    AgentType,
    graph_table,
    state_table,
    table,
    table_on_another_view,
    viewer,
)
from cogmaze.errors import CogmazeError
from cogmaze.freezing import detach
from cogmaze.jit import inline, kernel
from cogmaze.rules import Episode, Option, Rule, Step
from cogmaze.rules.definition import Definition
from cogmaze.rules.library import builtin_rules
from cogmaze.rules.rule import SURPRISE

# For each pattern in Numba's error text, the message that replaces it.
_MISTAKES = {
    r"bool\(Lanes": "`if` cannot test a parameter or a learnt number. Use where(condition, a, b)",
    r"attribute '(\w+)' of type Agent": (
        r"self.\1 is not declared. Make it a Parameter, Number, Table or Column, or a constant "
        "outside the class"
    ),
    r"attribute '(\w+)' of type Step": r"a step has no \1, only " + ", ".join(Step._fields),
    r"attribute '(\w+)' of type Episode": r"an episode has no \1, only "
    + ", ".join(Episode._fields),
    r"attribute '(\w+)' of type Option\(": r"an option has no \1, only "
    + ", ".join(Option._fields),
    r"Cannot cast .* to OptionalType\(Lanes": "after_choice must return a number or nothing",
    r">>> spread\(": "preference must return a number",
    r"<ufunc '(\w+)'>": r"NumPy's \1 cannot be used. Take functions from cogmaze.rules",
    r">>> [gs]etitem\(Table\w*, State": (
        "step.state and step.next_state index a StateTable. A Table has a number for each option: "
        "read it at step.chosen, or use step.ahead"
    ),
    r">>> [gs]etitem\(StateTable": (
        "a StateTable is read at step.state or step.next_state. To loop over it, use its .entries"
    ),
    r">>> [gs]etitem\(TableOnAnotherView": (
        "a table with a view of its own is read at step.chosen or an item of step.offered. To loop "
        "over it, use its .entries"
    ),
    r">>> [gs]etitem\(GraphTable": (
        "a GraphTable is read at a number, such as self.graph.place[self.graph.action_of(option)]"
    ),
    r"attribute '(\w+)' of type Graph\(": r"the graph has no \1",
    r">>> setitem\(readonly": "a step's lists cannot be changed",
    r">>> (?!getitem|setitem)\w+\(.*Table": (
        "a table is changed an entry at a time, in a loop, or with its .scale or .fill"
    ),
    r"(?:Untyped global name|Unknown attribute) '(\w+)'(?:.*class 'function'| of type Module)": (
        r"\1 cannot be used. Take functions from cogmaze.rules, this file, or one beside it"
    ),
    "IMPORT_NAME": "put imports at the top of the file",
    "context manager": "a method cannot use `with`",
    "NRT required": "a method cannot make a list or an array. Use a Table, or a tuple",
}
_lock = threading.Lock()


def numbers_of(rule: Definition) -> tuple[str, ...]:
    """Return a rule's numbers in the order of their rows. Those that are loaded come first."""
    n_parameters = len(rule.parameters)
    parameters, others = rule.numbers[:n_parameters], rule.numbers[n_parameters:]
    return (*parameters, *(f"{field}__" for field in MODIFIER_FIELDS), *others)


def address_of(rule: Definition) -> int:
    """Return the machine address of a rule's `learner.run`, compiling it if need be."""
    with _lock:
        try:
            return _compile(rule)[1]
        except Exception as error:  # Numba raises many kinds of error for a faulty rule.
            raise CogmazeError(_explain(rule, error)) from error


@contextmanager
def blaming_rules(agent: Agent) -> Iterator[None]:
    """Turn an IndexError from compiled code into an error that names the user's rules."""
    try:
        yield
    except IndexError as error:
        own = (each.rule for each in agent.learners if each.rule not in builtin_rules().values())
        raise CogmazeError(
            f"The rule {' or '.join(rule.name for rule in own)} uses an index that is out of "
            "range. Index tables with step.action, or with an item of step.options or step.taken;"
            " and a GraphTable with what it is over."
        ) from error


@cache
def _compile(rule: Definition) -> tuple[Any, int]:
    """Copy the functions of `learner`, with their placeholders bound to a rule's methods.

    They go in as globals, since Numba's cache misses on functions that are passed as arguments.
    """
    kinds = {
        name: table_on_another_view if name != "value" and t.is_apart else table
        for name, t in rule.tables.items()
    }
    kinds |= {name: state_table for name, t in rule.tables.items() if t.of_states}
    kinds |= dict.fromkeys(rule.graph_tables, graph_table)
    overrides = _overrides(rule)
    namespace: dict[str, Any] = vars(learner) | {
        "view_agent": viewer(
            AgentType(numbers_of(rule), kinds, tuple(rule.columns), rule.sees_graph)
        ),
        "view_graph": view_graph if rule.sees_graph else view_nothing,
        "N_TABLES": len(kinds),
        "N_LOADED": len(rule.parameters) + len(MODIFIER_FIELDS),
        "N_NUMBERS": len(numbers_of(rule)),
        "SURPRISE_ROW": numbers_of(rule).index(SURPRISE) if rule.has_surprise else NONE,
        # A rule may unpack an Episode as a tuple, and so read `taken` without naming it.
        "LISTS_TAKEN": "taken" in rule.mentions or "after_episode" in overrides,
        "SUMS_EPISODES": "after_episode" in overrides,
        "SUMS_ROUTES": "after_route" in overrides,
    }
    for name, function in vars(learner).items():
        if isinstance(function, FunctionType) and function.__module__ == learner.__name__:
            copy = FunctionType(function.__code__, namespace)
            namespace[name] = copy if name == "run" else inline(copy)
    # Only other kernels call it, so it needs no wrapper for Python.
    run = kernel(namespace["run"], rule.digest[:16], no_cpython_wrapper=True)
    for name, hook in rule.hooks.items():
        namespace[name] = detach(hook, partial(inline, boundscheck=True))

    floats = numba.float64[:, ::1]
    steps, learners = (numba.from_dtype(dtype)[::1] for dtype in (STEP, LEARNER))
    tape = (steps, numba.int32[:, ::1], floats)
    ints = numba.int64[:, ::1]
    lists, scales = numba.int32[::1], numba.float64[::1]
    memory = (floats, learners, ints, numba.int64, lists, numba.int64, ints, scales)
    named = numba.types.NamedTuple
    signature = (named(tape, Tape), named(memory, Memory), *[numba.int64] * 4)
    run.compile(signature)
    compiled = run.overloads[signature]
    # The code lives only as long as its dispatcher, which is why that is returned too.
    return run, compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def _explain(rule: Definition, error: Exception) -> str:
    """Return a one-line message with the cause of a compiler error, and its place in the rule."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    lines = (line for line in text.splitlines() if line and not line.startswith("Failed in"))
    cause = next(lines, type(error).__name__)
    for pattern, message in _MISTAKES.items():
        if match := re.search(pattern, text):
            cause = match.expand(message)
            break
    return f"{_locate(rule, text)}the rule {rule.name} cannot be compiled: {cause.rstrip(':.')}."


def _locate(rule: Definition, error_text: str) -> str:
    """Return the place of a mistake, as nearly as it is known, as the start of a message."""
    own = [h.__code__ for name, h in rule.hooks.items() if name in _overrides(rule)]
    files = {Path(code.co_filename).name for code in own}
    found = re.finditer(r'(?:File "|Raised from |" at )(.+?)(?:", line | \()(\d+)', error_text)
    places = [f"{m[1]}, line {m[2]}" for m in found if Path(m[1]).name in files]
    # Numba gives no line for `with ... as`.
    places += [
        f"{code.co_filename}, line {step.positions.lineno}"
        for code in own
        for step in dis.get_instructions(code)
        if step.opname == "WITH_EXCEPT_START" and step.positions
    ]
    return next((f"{place}: " for place in (*places, *(code.co_filename for code in own))), "")


def _overrides(rule: Definition) -> set[str]:
    """Return the names of the methods that a rule overrides."""
    return {name for name, hook in rule.hooks.items() if hook.__code__ != vars(Rule)[name].__code__}
