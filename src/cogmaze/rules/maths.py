"""Functions for use in rules. The engine compiles each to act on many parameter sets at once."""

import math


def exp(x: float) -> float:
    return math.exp(x)


def log(x: float) -> float:
    return math.log(x)


def sqrt(x: float) -> float:
    return math.sqrt(x)


def maximum(a: float, b: float) -> float:
    """Return the larger, or NaN if either is: a value that has diverged must not be hidden."""
    return a if a > b or math.isnan(a) else b


def minimum(a: float, b: float) -> float:
    return a if a < b or math.isnan(a) else b


def where(condition: float, if_true: float, if_false: float) -> float:
    """Return `if_true` or `if_false`. Use it for `if` on a parameter or a learnt number."""
    return if_true if condition else if_false


def anywhere(condition: float) -> bool:
    """Return whether a condition holds under any of the parameter sets that run side by side.

    `if` can test this. Use it only to skip work that would change nothing, or to end a search.
    """
    return bool(condition)
