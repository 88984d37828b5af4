"""Learning rules, and the interface for writing one. A rule knows nothing of mazes."""

from cogmaze.rules.maths import exp, log, maximum, minimum, sqrt, where
from cogmaze.rules.rule import Episode, Number, Parameter, Rule, Step, Table

__all__ = [
    "Episode",
    "Number",
    "Parameter",
    "Rule",
    "Step",
    "Table",
    "exp",
    "log",
    "maximum",
    "minimum",
    "sqrt",
    "where",
]
