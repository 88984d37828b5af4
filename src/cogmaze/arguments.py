"""The arguments of public functions: shown in full by `help`, and checked on the way in."""

import dataclasses
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import wraps
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin

import numpy as np

from cogmaze.errors import CogmazeError, did_you_mean, listing

Function = TypeVar("Function", bound=Callable[..., Any])

# What the command line, or another function, calls the same thing.
_SYNONYMS = {
    "set": ("fixed", "values"),
    "values": ("fixed", "assume"),
    "fixed": ("values",),
    "n_jobs": ("jobs",),
    "random_state": ("seed",),
    "cv": ("folds",),
    "scheduler": ("executor",),
}
_KINDS = {bool: "True or False", int: "a whole number", float: "a number", str: "a name"}


class ArgumentError(CogmazeError, TypeError):
    """A call that does not fit its function."""


def checked(function: Function, signature: inspect.Signature | None = None) -> Function:
    """Let a function take NumPy's numbers, and name the right argument when given a wrong one."""
    shown, place = signature or inspect.signature(function), f"{function.__name__}()"
    known = [name for name in shown.parameters if name != "self"]

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if name := next((name for name in keywords if name not in known), ""):
            meant = [each for each in _SYNONYMS.get(name, ()) if each in known]
            hint = did_you_mean(next(iter(meant), name), known)
            raise ArgumentError(
                f'{place} has no argument "{name}".' + (hint or f" It takes {listing(known, 30)}.")
            )
        try:
            bound = shown.bind(*arguments, **keywords)
        except TypeError as error:
            raise ArgumentError(f"{place}: {error}. It takes {listing(known, 6)}.") from None
        for name, value in bound.arguments.items():
            kind = shown.parameters[name].annotation
            bound.arguments[name] = _convert(value, kind, f"{place}: {name}")
        return function(*bound.args, **bound.kwargs)

    call.__signature__ = shown  # type: ignore[attr-defined]
    return cast(Function, call)


def with_options(options: type) -> Callable[[Function], Function]:
    """Spell out a function's ``**options``, which are a dataclass's fields, and check them all."""

    def spell_out(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        more = [
            inspect.Parameter(
                each.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=each.default_factory() if callable(each.default_factory) else each.default,
                annotation=each.type,
            )
            for each in dataclasses.fields(options)
        ]
        sections = (inspect.getdoc(base) or "" for base in options.__mro__[-2::-1])
        entries = "\n".join(text.partition("----------\n")[2] for text in sections)
        text = inspect.getdoc(function) or ""
        function.__doc__ = re.sub(r"\*\*options\n.*", lambda _: entries, text)
        return checked(function, signature.replace(parameters=[*own, *more]))

    return spell_out


def _convert(value: Any, kind: Any, place: str) -> Any:
    """Return a value as plain Python. Only numbers, names, and collections of those are checked."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    kinds = get_args(kind) if isinstance(kind, UnionType) else (kind,)
    if value is None and (type(None) in kinds or kind not in (int, float, str)):
        return None
    kinds = tuple(each for each in kinds if each is not type(None))
    first, inner = get_origin(kinds[0]), get_args(kinds[0])
    if first is Mapping:
        if not hasattr(value, "items"):
            raise ArgumentError(f"{place} must be a dictionary by name, not {value!r}.")
        return {str(k): _convert(x, inner[1], f"{place}[{k!r}]") for k, x in value.items()}
    if first is tuple:
        if not isinstance(value, Sequence) or len(value) != len(inner):
            raise ArgumentError(f"{place} must be a pair, as in (0, 1), not {value!r}.")
        return tuple(_convert(x, each, place) for x, each in zip(value, inner, strict=True))
    if first is Sequence and inner[0] in _KINDS:
        if isinstance(value, str) or not hasattr(value, "__iter__"):
            return (
                _convert(value, inner[0], place)
                if kinds[1:]
                else [_convert(value, inner[0], place)]
            )
        return [_convert(each, inner[0], place) for each in value]
    if kinds[0] not in _KINDS or any(each not in _KINDS for each in kinds):
        return value
    wanted = kinds[0]
    if wanted is float and isinstance(value, str):
        with suppress(ValueError):
            return float(value)
    is_number = isinstance(value, int | float)
    is_whole = is_number and float(value).is_integer()
    fits = {bool: is_number and value in (0, 1), int: is_whole, float: is_number}
    if not fits.get(wanted, isinstance(value, str | int)):
        raise ArgumentError(f"{place} must be {_KINDS[wanted]}, not {_brief(value)}.")
    return wanted(value)


def _brief(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 40 else f"a {type(value).__name__}"
