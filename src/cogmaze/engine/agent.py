"""An agent, as the engine takes it: learners and biases on views, and a lapse."""

from dataclasses import dataclass
from functools import cached_property

from cogmaze.rules.definition import Definition
from cogmaze.rules.rule import Horizon
from cogmaze.task.representation import Places
from cogmaze.task.task import Task
from cogmaze.task.views import Level, View, spell_level


@dataclass(frozen=True)
class Learner:
    rule: Definition
    views: tuple[View, ...]
    """One for each of the rule's tables."""
    parameters: tuple[str, ...]
    """What the agent calls each of the rule's parameters."""
    horizon: Horizon
    retention: str | None = None
    """The parameter by which values are multiplied at each session's end."""


@dataclass(frozen=True)
class Bias:
    """A fixed preference for each level of a view. A level with no parameter has none."""

    view: View
    prefix: str

    def parameter(self, task: Task, level: tuple[Level, ...]) -> str:
        return self.prefix + spell_level(task, level)


@dataclass(frozen=True)
class Agent:
    task: Task
    places: Places
    learners: tuple[Learner, ...] = ()
    biases: tuple[Bias, ...] = ()
    lapse: str | None = None
    """The parameter that is its share of choices made at random."""

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """All but the biases', which depend on the levels that an animal meets."""
        names = [n for each in self.learners for n in (*each.parameters, each.retention)]
        return tuple(filter(None, (*names, self.lapse)))

    @cached_property
    def views(self) -> tuple[View, ...]:
        """Those of the learners, each once, and then one for each bias."""
        learnt = dict.fromkeys(view for learner in self.learners for view in learner.views)
        return (*learnt, *(bias.view for bias in self.biases))

    @property
    def columns(self) -> list[str]:
        """Those of the data that its views and rules read."""
        by_rules = (c.name for learner in self.learners for c in learner.rule.columns.values())
        return [*(name for view in self.views for name in view.columns), *by_rules]

    @property
    def is_separable(self) -> bool:
        """Whether each learner can go through a record without the others."""
        return not any(learner.rule.sees_policy for learner in self.learners)
