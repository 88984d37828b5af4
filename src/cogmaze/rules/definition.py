"""What a rule's class declares, gathered in a form that can be compiled and sent to a worker."""

import inspect
import runpy
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from types import FunctionType
from typing import Any

from cogmaze.checksum import checksum
from cogmaze.errors import CogmazeError, did_you_mean, listing
from cogmaze.rules.coaca import CoACA
from cogmaze.rules.drl import DRL
from cogmaze.rules.freezing import detach, fingerprint
from cogmaze.rules.rule import Number, Parameter, Rule, Table

HOOKS = ("before_training", "after_choice", "after_episode", "after_session")
BUILTIN_RULES = (CoACA, DRL)

RuleSource = type[Rule] | str | PathLike[str]
"""A rule's class, or a Python file that defines rules."""


@dataclass(frozen=True)
class Definition:
    """A rule as it stood when it was read. Two are equal when their digests are."""

    digest: str
    name: str = field(compare=False)
    parameters: dict[str, Parameter] = field(compare=False, repr=False)
    numbers: tuple[str, ...] = field(compare=False, repr=False)
    """Attribute names: the parameters first, in their order, then each Number."""
    tables: tuple[str, ...] = field(compare=False, repr=False)
    hooks: dict[str, FunctionType] = field(compare=False, repr=False)
    redundant_terms: tuple[str, ...] = field(compare=False, repr=False)


def define(rule: type[Rule]) -> Definition:
    # The rule's own declarations come before those that it inherits.
    names = dict.fromkeys(name for base in rule.__mro__ for name in vars(base))
    declared: dict[str, Any] = {name: inspect.getattr_static(rule, name) for name in names}
    parameters = {name: item for name, item in declared.items() if isinstance(item, Parameter)}
    numbers = [name for name, item in declared.items() if isinstance(item, Number)]
    tables = [name for name, item in declared.items() if isinstance(item, Table)]
    if "inverse_temperature" not in parameters or "value" not in tables:
        raise CogmazeError(
            f"In the rule {rule.__name__}, inverse_temperature must be a Parameter "
            "and value a Table."
        )
    for name, item in vars(rule).items():
        if isinstance(item, FunctionType) and name not in HOOKS and not name.startswith("__"):
            raise CogmazeError(
                f"The rule {rule.__name__} has a method {name}, which would never be called. Its "
                f"methods may be {listing(HOOKS)}; put helpers outside the class."
                + did_you_mean(name, HOOKS)
            )
    hooks = {name: detach(declared[name]) for name in HOOKS}
    identity = [rule.__name__, parameters, *numbers, *tables, rule.redundant_terms]
    code = [part for hook in hooks.values() for part in fingerprint(hook, set())]
    return Definition(
        digest=checksum(*identity, *code),
        name=rule.__name__,
        # `lambda` is a keyword, so it is declared as `lambda_`.
        parameters={name.removesuffix("_"): item for name, item in parameters.items()},
        numbers=(*parameters, *numbers),
        tables=tuple(tables),
        hooks=hooks,
        redundant_terms=tuple(rule.redundant_terms),
    )


def gather_rules(sources: Iterable[RuleSource] = ()) -> dict[str, Definition]:
    """Return the built-in rules and the user's own, by name."""
    rules: dict[str, Definition] = {}
    for source in (*BUILTIN_RULES, *sources):
        for rule in map(define, [source] if isinstance(source, type) else _load(Path(source))):
            if rules.setdefault(rule.name, rule) != rule:
                raise CogmazeError(f'Two different rules are called "{rule.name}". Rename one.')
    return rules


def _load(path: Path) -> list[type[Rule]]:
    if not path.is_file():
        raise CogmazeError(f"{path}: no such file. Give the Python file that defines your rule.")
    # Like a script, the file may import the modules that lie beside it.
    sys.path.append(str(path.parent))
    try:
        names = runpy.run_path(str(path), run_name="cogmaze_rule")
    except Exception as error:
        frames = inspect.getinnerframes(error.__traceback__)  # type: ignore[arg-type]
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise CogmazeError(f"{path}{''.join(lines[-1:])}: {error}") from error
    finally:
        sys.path.remove(str(path.parent))
    rules = [
        item
        for item in names.values()
        if isinstance(item, type) and issubclass(item, Rule) and item.__module__ == "cogmaze_rule"
    ]
    if not rules:
        raise CogmazeError(f"{path} defines no rule. Write a subclass of cogmaze.Rule in it.")
    return rules
