"""An agent, as the engine takes it: learners and biases on views, and a lapse."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from cogmaze.engine.variation import Variation
from cogmaze.errors import CogmazeError
from cogmaze.rules.definition import Definition
from cogmaze.rules.rule import Horizon
from cogmaze.task.features import from_column
from cogmaze.task.representation import Places
from cogmaze.task.task import Task
from cogmaze.task.views import Level, View, spell_level

SLOPE_WEIGHT = "weight"

MODIFIER_FIELDS = ("retention", "trend")
"""The fields of `LearnerSpec` that name a parameter. A kernel reads `trend` as `rule.trend__`."""


@dataclass(frozen=True)
class LearnerSpec:
    """A rule in an agent: its views, and the agent's names for its parameters."""

    rule: Definition
    views: tuple[View, ...]
    """One for each of the rule's tables."""
    parameters: tuple[str, ...]
    """What the agent calls each of the rule's parameters."""
    horizon: Horizon
    retention: str | None = None
    """The parameter by which values are multiplied at each session's end."""
    trend: str | None = None
    """The parameter that is the power of (1 + routes so far / 100) in its weight."""

    @property
    def loaded(self) -> tuple[str | None, ...]:
        """The parameter loaded into each of its first rows of memory, or None for no parameter."""
        return (*self.parameters, *(getattr(self, field) for field in MODIFIER_FIELDS))


@dataclass(frozen=True)
class BiasSpec:
    """A fixed preference for each level of a view. A level with no parameter has none.

    In a slope the levels are numbers, and each one's preference is that times a single weight.
    """

    view: View
    prefix: str
    variations: tuple[Variation, ...] = ()
    """The view begins with each one's column."""
    is_slope: bool = False

    def varying(self, variation: Variation) -> "BiasSpec":
        """Return this bias with one of its parameters split by the levels of a column."""
        view = replace(self.view, features=(from_column(variation.column), *self.view.features))
        return replace(self, view=view, variations=(variation, *self.variations))

    def unvaried(self, task: Task, level: tuple[Level, ...]) -> str:
        """Return the name of a level's parameter, without any condition."""
        if self.is_slope:
            return self.prefix + SLOPE_WEIGHT
        return self.prefix + spell_level(task, level[len(self.variations) :])

    def number(self, level: tuple[Level, ...]) -> float:
        """Return what a level's parameter is multiplied by."""
        if not self.is_slope:
            return 1.0
        if isinstance(level[-1], int | float) and math.isfinite(level[-1]):
            return float(level[-1])
        raise CogmazeError(
            f"{self.prefix[:-1]} needs a number for each option, and its feature gave "
            f"{level[-1]!r}. Make it return a number, or use a bias."
        )

    def parameter(self, task: Task, level: tuple[Level, ...]) -> str:
        """Return the name of a level's parameter, with its condition if it varies."""
        name = self.unvaried(task, level)
        for variation, cell in zip(self.variations, level, strict=False):
            if variation.parameter == name:
                return variation.names[variation.find(str(cell))]
        return name


@dataclass(frozen=True)
class Agent:
    """A map with a sum of learners and biases, and a lapse. It has no bounds or settings."""

    task: Task
    places: Places
    learners: tuple[LearnerSpec, ...] = ()
    biases: tuple[BiasSpec, ...] = ()
    lapse: str | None = None
    """The parameter that is its share of choices made at random."""
    variations: tuple[Variation, ...] = ()
    """Those of the learners' parameters, and of the lapse."""

    def __post_init__(self) -> None:
        varied = {each.parameter for each in self.variations}
        for learner in self.learners:
            for own, name in zip(learner.rule.parameters, learner.parameters, strict=True):
                if own in learner.rule.changed and name in varied:
                    raise CogmazeError(
                        f"{name} cannot vary by condition, since the rule {learner.rule.name} "
                        "changes it. Keep the change in a Number, and multiply the two."
                    )

    def names_of(self, parameter: str | None) -> tuple[str, ...]:
        """Return a parameter's name or, if it varies, its name at each level."""
        for each in self.variations:
            if each.parameter == parameter:
                return each.names
        return (parameter,) if parameter else ()

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The names of its parameters, except the biases', which depend on the record."""
        names = [n for each in self.learners for n in each.loaded]
        return tuple(each for name in (*names, self.lapse) for each in self.names_of(name))

    @cached_property
    def views(self) -> tuple[View, ...]:
        """The learners' distinct views, and then one for each bias."""
        learnt = dict.fromkeys(view for learner in self.learners for view in learner.views)
        return (*learnt, *(bias.view for bias in self.biases))

    @property
    def columns(self) -> list[str]:
        """The columns of the data that its views, rules and variations read."""
        by_rules = (c.name for learner in self.learners for c in learner.rule.columns.values())
        by_views = (name for view in self.views for name in view.columns)
        return [*by_views, *by_rules, *(each.column for each in self.variations)]

    @property
    def is_separable(self) -> bool:
        """Whether each learner can be run alone, because none reads the whole policy."""
        return not any(learner.rule.sees_policy for learner in self.learners)
