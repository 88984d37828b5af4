"""Capturing users' functions as they stand: as copies, and as a fingerprint."""

from collections.abc import Callable, Iterator
from enum import EnumType
from functools import partial
from inspect import cleandoc
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple


class _Code(NamedTuple):
    instructions: bytes
    names: tuple[str, ...]


def detach(function: FunctionType, wrap: Callable[[FunctionType], Any] = lambda copy: copy) -> Any:
    """Copy a function, and the helpers that it calls from its own module, out of that module.

    A worker, or a later run that loads compiled code, cannot import a user's file. The copies
    belong to this module instead, and are pickled whole. Each goes through `wrap`.
    """
    copies: dict[FunctionType, Any] = {}

    def copy(original: FunctionType) -> Any:
        if original not in copies:
            code, scope = original.__code__, {"__name__": __name__}
            twin = FunctionType(code, scope, None, original.__defaults__, original.__closure__)
            twin.__kwdefaults__ = original.__kwdefaults__
            copies[original] = wrap(twin)
            for name, item in _globals_used(original).items():
                plain = getattr(item, "py_func", item)
                is_helper = (
                    isinstance(plain, FunctionType) and plain.__module__ == original.__module__
                )
                scope[name] = copy(plain) if is_helper else item
        return copies[original]

    return copy(function)


def fingerprint(item: object, seen: set[object], names: tuple[str, ...] = ()) -> Iterator[object]:
    """Yield all that the compiler would freeze into a rule: code, and the values it refers to.

    The source file would not do, since a constant may come from another module or a notebook.
    `names` are those that the referring code uses, and so the attributes it may take of a module.
    """
    item = getattr(item, "__wrapped__" if hasattr(item, "cache_info") else "py_func", item)
    if isinstance(item, FunctionType | ModuleType):
        if (item, names) in seen:
            return
        seen.add((item, names))
    if isinstance(item, FunctionType):
        cells = [cell.cell_contents for cell in item.__closure__ or ()]
        defaults = *(item.__defaults__ or ()), *(item.__kwdefaults__ or {}).values()
        for part in (item.__code__, *defaults, *cells, *_globals_used(item).values()):
            yield from fingerprint(part, seen, tuple(_names(item.__code__)))
    elif isinstance(item, ModuleType):
        for name in names:
            yield from fingerprint(vars(item).get(name), seen, names)
    elif isinstance(item, CodeType):
        yield _Code(item.co_code, (*item.co_names, *item.co_varnames))
        for constant in item.co_consts:
            yield from fingerprint(constant, seen)
    elif isinstance(item, partial):
        for part in (item.func, *item.args, *item.keywords, *item.keywords.values()):
            yield from fingerprint(part, seen)
    elif isinstance(item, set | frozenset):
        yield sorted(map(repr, item))  # Its own order changes from process to process.
    elif isinstance(item, EnumType):
        yield dict(item.__members__)
    else:
        yield getattr(item, "__name__", None) if callable(item) else item


def first_paragraph(docstring: str | None) -> str:
    return " ".join(cleandoc(docstring or "").partition("\n\n")[0].split())


def names_used(*functions: Callable[..., Any]) -> frozenset[str]:
    """Return the attributes and variables that some functions, or any that they call, mention."""
    parts = (part for function in functions for part in fingerprint(function, set()))
    return frozenset(name for part in parts if isinstance(part, _Code) for name in part.names)


def _globals_used(function: FunctionType) -> dict[str, Any]:
    scope = function.__globals__
    return {name: scope[name] for name in _names(function.__code__) if name in scope}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
