"""Learning rules, and the interface for writing one. A rule knows nothing of a particular maze."""

from cogmaze.parameters import Parameter
from cogmaze.rules.graph import Graph, GraphTable
from cogmaze.rules.maths import anywhere, exp, log, maximum, minimum, sqrt, where
from cogmaze.rules.rule import Column, Episode, Number, Option, Rule, StateTable, Step, Table
from cogmaze.task.views import Action, History, feature

__all__ = [
    "Action",
    "Column",
    "Episode",
    "Graph",
    "GraphTable",
    "History",
    "Number",
    "Option",
    "Parameter",
    "Rule",
    "StateTable",
    "Step",
    "Table",
    "anywhere",
    "exp",
    "feature",
    "log",
    "maximum",
    "minimum",
    "sqrt",
    "where",
]
