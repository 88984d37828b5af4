"""Compiling the kernels for a rule, with a disk cache that cannot go stale."""

import logging
import re
import threading
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import event
from numba.core.errors import NumbaError

from cogmaze.checksum import checksum, source_checksum
from cogmaze.engine.kernels import agent, describe, replay, simulate
from cogmaze.engine.memory import AgentType, viewer
from cogmaze.errors import CogmazeError
from cogmaze.rules import Episode, Step
from cogmaze.rules.definition import Definition
from cogmaze.rules.freezing import detach

logger = logging.getLogger("cogmaze")

ENTRY_POINTS = ("replay", "describe", "simulate")
# Kernels allocate nothing, and without reference counts their helpers cost nothing to call.
_OPTIONS = {"error_model": "numpy", "boundscheck": False, "_nrt": False}
_MISTAKES = {
    r"bool\(Lanes": "`if` cannot test a parameter or a learnt number. Use where(condition, a, b)",
    r"attribute '(\w+)' of type Agent": (
        r"self.\1 is not declared. Make it a Parameter, Number or Table, or a constant outside "
        "the class"
    ),
    r"attribute '(\w+)' of type Step": r"a step has no \1, only " + ", ".join(Step._fields),
    r"attribute '(\w+)' of type Episode": r"an episode has no \1, only "
    + ", ".join(Episode._fields),
    r"<ufunc '(\w+)'>": r"NumPy's \1 cannot be used. Take functions from cogmaze.rules",
    r">>> (?!getitem|setitem)\w+\(.*Table": "a table is changed an entry at a time, in a loop",
}
_lock = threading.Lock()


def agent_type(rule: Definition) -> AgentType:
    # Biases come last, as there is one for each slot rather than for each pair.
    numbers = (*rule.numbers, *agent.TERM_NUMBERS.values())
    return AgentType(numbers, (*rule.tables, *agent.TERM_TABLES))


def run_kernel(rule: Definition, name: str, *arguments: Any) -> Any:
    with _lock:
        kernel = _bind(rule)[name]
    try:
        return kernel(*arguments)
    except NumbaError as error:
        raise CogmazeError(_explain(rule, error)) from error
    except IndexError as error:
        raise CogmazeError(
            f"The rule {rule.name} uses an index that is out of range. Index tables with "
            "step.action, or with an item of step.options or step.taken."
        ) from error


@cache
def _bind(rule: Definition) -> dict[str, Any]:
    """Copy the kernels, with their placeholders bound to a rule's methods.

    Numba's cache misses on functions that are passed as arguments, and takes no notice of edits
    in other files. So the methods go in as globals, and each kernel gets a name, and with it a
    cache file, that carries a checksum of everything compiled into it.
    """
    version = checksum(rule, source_checksum("engine", "rules", "task"))[:16]

    def compiled(function: FunctionType, **options: bool) -> Any:
        function.__qualname__ = f"{function.__name__}_{version}"
        return numba.njit(function, **_OPTIONS | options)

    inlined = partial(compiled, forceinline=True, no_cpython_wrapper=True)
    namespace = vars(describe) | vars(replay) | vars(simulate) | vars(agent)
    namespace["view_agent"] = viewer(agent_type(rule))
    namespace["ends_episode"] = detach(namespace["ends_episode"], inlined)
    for name, hook in rule.hooks.items():
        namespace[name] = detach(hook, partial(inlined, boundscheck=True))
    for name, function in namespace.items():
        if isinstance(function, FunctionType) and ".kernels." in function.__module__:
            copy = FunctionType(function.__code__, namespace)
            is_entry = name in ENTRY_POINTS
            namespace[name] = compiled(copy, cache=True, nogil=True) if is_entry else inlined(copy)
    return namespace


def _explain(rule: Definition, error: NumbaError) -> str:
    """Cut the compiler's account down to its cause and the line of the rule that it points at."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    files = {Path(hook.__code__.co_filename).name for hook in rule.hooks.values()}
    places = [m for m in re.finditer(r'File "(.+)", line (\d+)', text) if Path(m[1]).name in files]
    place = f"{places[0][1]}, line {places[0][2]}: " if places else ""
    cause = next(line for line in text.splitlines() if line and not line.startswith("Failed in"))
    for symptom, mend in _MISTAKES.items():
        if found := re.search(symptom, text):
            cause = found.expand(mend)
            break
    return f"{place}the rule {rule.name} cannot be compiled: {cause.rstrip(':.')}."


class _Announcer(event.Listener):
    """Says, once, why a first run is slow. Numba fires no event when it loads from disk."""

    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith("cogmaze"):
            self.announced = True
            logger.warning("Compiling. This is done once; later runs load the result from disk.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
