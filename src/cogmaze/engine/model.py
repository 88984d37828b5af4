"""A model: a representation, a rule and any terms, with its parameters' bounds and settings."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from cogmaze.checksum import checksum
from cogmaze.engine.chart import Chart, draw_chart
from cogmaze.engine.terms import BIAS_LIMIT, BIAS_PREFIX, TERM_PARAMETERS, TERMS, bias_slots
from cogmaze.errors import CogmazeError
from cogmaze.rules import Parameter
from cogmaze.rules.definition import Definition
from cogmaze.task.representation import Representation
from cogmaze.task.task import Task


@dataclass(frozen=True)
class Setting:
    """A change to one parameter. `rule` limits it to one rule's models."""

    parameter: str
    rule: str | None = None
    value: float | None = None
    """Fix the parameter at this; with None, fit it."""
    bounds: tuple[float, float] | None = None

    def apply(self, parameter: Parameter) -> Parameter:
        low, high = self.bounds or (parameter.low, parameter.high)
        value = min(max(parameter.default, low), high) if self.value is None else self.value
        try:
            return replace(
                parameter, low=low, high=high, default=value, fixed=self.value is not None
            )
        except CogmazeError as error:
            raise CogmazeError(f"{self.parameter}: {error}") from None


@dataclass(frozen=True)
class Model:
    """An internal model. Terms that would add nothing to the rule are left out.

    `settings` are the user's. They apply after the task's own and after the terms.
    """

    task: Task
    representation: Representation
    rule: Definition
    terms: tuple[str, ...] = ()
    settings: tuple[Setting, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if self.representation.memory > 1 and len(self.task.maze.feeders) == 1:
            raise CogmazeError(
                f'Memory counts feeders, and "{self.task.name}" has only one, so '
                f"{self.representation.name} would remember nothing. For an effect of past "
                "choices, add the term habit, or give the last choice as a cue."
            )
        terms = [t for t in TERMS if t in self.terms and t not in self.rule.redundant_terms]
        if "temperature" in terms:
            plain = self._settle(self.rule.parameters, free_temperature=False)
            if self._settle(self.rule.parameters, free_temperature=True) == plain:
                terms.remove("temperature")
        object.__setattr__(self, "terms", tuple(terms))

    @property
    def name(self) -> str:
        return f"{self.representation.name}.{self.learner}"

    @property
    def learner(self) -> str:
        """The rule with its terms."""
        return "+".join((self.rule.name, *self.terms))

    @property
    def chart(self) -> Chart:
        return draw_chart(self.task.maze, self.representation.places)

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        added: dict[str, Parameter] = {}
        for term in self.terms:
            added |= TERM_PARAMETERS.get(term, {})
        if "bias" in self.terms:
            bias = Parameter(-BIAS_LIMIT, BIAS_LIMIT, default=0)
            added |= dict.fromkeys(bias_slots(self.chart), bias)
        if clash := added.keys() & self.rule.parameters.keys():
            raise CogmazeError(
                f"The rule {self.rule.name} and a term both have a parameter {min(clash)}. "
                "Rename it in the rule, or list the term in the rule's redundant_terms."
            )
        if taken := [name for name in self.rule.parameters if name.startswith(BIAS_PREFIX)]:
            raise CogmazeError(
                f"In the rule {self.rule.name}, rename {taken[0]}: names that begin with "
                f'"{BIAS_PREFIX}" belong to the term bias.'
            )
        return self._settle(self.rule.parameters | added, "temperature" in self.terms)

    @cached_property
    def digest(self) -> str:
        return checksum(self.task, self.name, self.rule, self.parameters)

    @property
    def defaults(self) -> dict[str, float]:
        return {name: parameter.default for name, parameter in self.parameters.items()}

    def _settle(
        self, declared: dict[str, Parameter], free_temperature: bool
    ) -> dict[str, Parameter]:
        settled = dict(declared)
        by_term = [Setting("inverse_temperature")] * free_temperature
        for setting in (*_task_settings(self.task), *by_term, *self.settings):
            if setting.parameter in settled and setting.rule in (None, self.rule.name):
                settled[setting.parameter] = setting.apply(settled[setting.parameter])
        for name, parameter in settled.items():
            twin = settled.get(parameter.confounded_with or "")
            if twin and not twin.fixed and not parameter.fixed:
                settled[name] = replace(parameter, fixed=True)
        return settled


def scope(name: str) -> tuple[str, str | None]:
    """Split ``DRL.alpha`` into the parameter and the rule; a bare name has no rule."""
    rule, _, parameter = name.rpartition(".")
    return parameter, rule or None


def _task_settings(task: Task) -> list[Setting]:
    return [
        Setting(
            *scope(name),
            value=given if isinstance(given, float) else None,
            bounds=given if isinstance(given, tuple) else None,
        )
        for name, given in task.file.parameters.items()
    ]
