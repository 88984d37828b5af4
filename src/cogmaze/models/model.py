"""A model: a map and a sum of parts, with its parameters' bounds and settings."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from cogmaze.arrays import Floats
from cogmaze.checksum import checksum
from cogmaze.data.subject import Subject
from cogmaze.engine.agent import Agent
from cogmaze.engine.experiment import Experiment
from cogmaze.engine.simulation import Simulator
from cogmaze.engine.variation import Variation
from cogmaze.errors import CogmazeError
from cogmaze.models.likelihood import ModelLikelihood
from cogmaze.models.numbers import check_numbers
from cogmaze.models.parts import BIAS_LEVEL, NO_RULE, SLOPE_WEIGHT, Learner, Part
from cogmaze.models.settings import Setting, task_settings
from cogmaze.parameters import Parameter, ParameterSpace, Values
from cogmaze.rules.rule import WEIGHT
from cogmaze.task.representation import Representation, simplest_equivalent
from cogmaze.task.task import Task
from cogmaze.task.views import View


@dataclass(frozen=True, eq=False)
class Model:
    """An internal model. Two are equal when their names, code and settings all are.

    Attributes
    ----------
    rule, terms
        Its first part, and the others. Any that would add nothing are left out.
    settings
        The user's. They apply after the task's own, and after the terms'.
    paper
        Whether a rule that declares no inverse temperature of its own has the paper's fixed one.
    """

    task: Task
    representation: Representation
    rule: Part
    terms: tuple[Part, ...] = ()
    settings: tuple[Setting, ...] = field(default=(), repr=False)
    paper: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "terms", tuple(filter(self._adds_something, dict.fromkeys(self.terms)))
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<Model {self.name}>"

    @property
    def name(self) -> str:
        return f"{self.representation.name}.{self.learner}"

    @property
    def learner(self) -> str:
        """The rule with its terms."""
        return "+".join(part.label for part in (self.rule, *self.terms))

    @property
    def term_names(self) -> str:
        return "+".join(term.label for term in self.terms)

    def adding(self, terms: Iterable[Part]) -> Self:
        return replace(self, terms=(*self.terms, *terms))

    def without(self, part: Part) -> Self:
        if part is self.rule:
            return replace(self, rule=NO_RULE)
        return replace(self, terms=tuple(term for term in self.terms if term != part))

    @cached_property
    def agent(self) -> Agent:
        """The model as the engine runs it."""
        agent = Agent(self.task, self.representation.places)
        for part, names in self._named_parts():
            agent = part.add_to(agent, self.representation.view, tuple(names.values()))
        if not any(setting.variation for setting in self.settings):
            return agent
        biases = list(agent.biases)
        varied = []
        for setting in (s for s in self.settings if s.variation):
            assert setting.variation
            for name, (part, own, parameter) in self._after_settings.items():
                if self._applies_to(setting, part, own, name) and not parameter.fixed:
                    varied.append(replace(setting.variation, parameter=name))
            for i, bias in enumerate(biases):
                is_for_rule = setting.rule in (None, self.rule.kind)
                if is_for_rule and setting.parameter.startswith(bias.prefix):
                    biases[i] = bias.varying(setting.variation)
        return replace(agent, biases=tuple(biases), variations=tuple(varied))

    @property
    def variations(self) -> tuple[Variation, ...]:
        """Its parameters that have a value for each level of a column."""
        of_biases = (each for bias in self.agent.biases for each in reversed(bias.variations))
        return (*self.agent.variations, *of_biases)

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Its parameters, except the biases', which depend on the levels that a subject meets."""
        found: dict[str, Parameter] = {}
        for name, (part, own, parameter) in self._after_settings.items():
            if self.is_bias(name):
                raise self._clash(name)
            for each in self.agent.names_of(name):
                found[each] = parameter
                level = each.removeprefix(name)
                for setting in self.settings:
                    if level and self._applies_to(setting, part, own + level, each):
                        found[each] = setting.apply(found[each])
        return found

    def names_of(self, part: Part) -> list[str]:
        """Return what it calls the parameters of one of its parts."""
        return list(self._names_by_part.get(part, ()))

    @cached_property
    def _names_by_part(self) -> dict[Part, list[str]]:
        names: dict[Part, list[str]] = {}
        for name, (part, *_) in self._after_settings.items():
            names.setdefault(part, []).extend(self.agent.names_of(name))
        return names

    def is_bias(self, name: str) -> bool:
        return any(name.startswith(bias.prefix) for bias in self.agent.biases)

    def is_weight(self, name: str) -> bool:
        """Return whether a parameter multiplies a part's values: a learner's, a bias or a slope."""
        return name in self._learners_weights or self.is_bias(name)

    @cached_property
    def _learners_weights(self) -> frozenset[str]:
        weights = (name for name, (_, own, _) in self._after_settings.items() if own == WEIGHT)
        return frozenset(each for name in weights for each in self.agent.names_of(name))

    @property
    def columns(self) -> list[str]:
        """The columns of the data that it reads."""
        return self.agent.columns

    def bias_parameter(self, name: str) -> Parameter:
        """Return the declaration of one level of a bias, or of a slope, with settings applied."""
        is_slope = any(b.is_slope and name.startswith(b.prefix) for b in self.agent.biases)
        parameter = SLOPE_WEIGHT if is_slope else BIAS_LEVEL
        for setting in self._bias_settings:
            if name == setting.parameter or name.startswith(f"{setting.parameter}:"):
                parameter = setting.apply(parameter)
        return parameter

    @property
    def defaults(self) -> dict[str, float]:
        biases = {
            s.parameter: self.bias_parameter(s.parameter)
            for s in self._bias_settings
            if not s.variation
        }
        return {name: parameter.default for name, parameter in (self.parameters | biases).items()}

    @cached_property
    def digest(self) -> str:
        learners = tuple((each.rule, each.views) for each in self.agent.learners)
        biases = tuple(bias.view for bias in self.agent.biases)
        return checksum(
            self.task,
            self.name,
            learners,
            biases,
            self.parameters,
            self._bias_settings,
            self.variations,
        )

    @cached_property
    def behaviour(self) -> Hashable:
        """A key that is equal for models which no data could tell apart, whatever their names."""
        agent = self.agent
        settled = self.parameters

        def seen(view: View) -> str:
            return simplest_equivalent(self.task, agent.places, view).digest

        learners = Counter(
            (
                *(each.rule, each.horizon, tuple(map(seen, each.views))),
                *(settled[n] for name in each.loaded for n in agent.names_of(name)),
            )
            for each in agent.learners
        )
        biases = frozenset((seen(bias.view), bias.is_slope) for bias in agent.biases)
        lapse = tuple(settled[name] for name in agent.names_of(agent.lapse))
        return agent.places, frozenset(learners.items()), biases, self._bias_settings, lapse

    @property
    def sees_rewards(self) -> bool:
        by_rule = any(learner.rule.sees_rewards for learner in self.agent.learners)
        return by_rule or any(view.sees_rewards for view in self.agent.views)

    def likelihood(self, subject: Subject) -> ModelLikelihood:
        for slope in (bias for bias in self.agent.biases if bias.is_slope):
            check_numbers(self.task, subject, slope.view.features[-1])
        starts = []
        for part, names in self._named_parts():
            for declared_start in part.starts():
                # A parameter that varies by condition has a name for each level.
                start: dict[str, float] = {}
                for own, value in declared_start.items():
                    start |= dict.fromkeys(self.agent.names_of(names[own]), value)
                starts.append(start)
        blocks = tuple(tuple(self.names_of(part)) for part in (self.rule, *self.terms))
        declared = ParameterSpace(self.parameters, blocks, tuple(starts))
        return ModelLikelihood(self.agent, subject, declared, self.bias_parameter)

    def by_route(self, subject: Subject, values: Values) -> Floats:
        """Return each route's log-likelihood at these values; 0 where it is not scored."""
        likelihood = self.likelihood(subject)
        return likelihood.by_route(likelihood.row(values))[0]

    def simulator(self, values: Values, experiment: Experiment) -> Simulator:
        return Simulator([(self.agent, self.defaults | dict(values))], experiment, self.name)

    def reached_by(self, rule: str | None) -> Iterator[str]:
        """Yield the names that a setting for this rule, or for any, may have here."""
        for part, names in self._named_parts():
            for own, name in names.items():
                for level in ("", *(each.removeprefix(name) for each in self.agent.names_of(name))):
                    if rule in (None, self.rule.kind):
                        yield name + level
                    if rule == part.kind:
                        yield own + level

    @cached_property
    def _after_settings(self) -> dict[str, tuple[Part, str, Parameter]]:
        """For each parameter, before any variation: its part, its name there, and its settings."""
        found: dict[str, tuple[Part, str, Parameter]] = {}
        for part, names in self._named_parts():
            for own, parameter in self._apply_settings(part, names, self.terms).items():
                if names[own] in found:
                    raise self._clash(names[own])
                found[names[own]] = part, own, parameter
        return found

    def _clash(self, name: str) -> CogmazeError:
        return CogmazeError(
            f"In {self.name}, two parts would have a parameter {name}. Rename it in your rule, or "
            "list the term in the rule's redundant_terms."
        )

    def _applies_to(self, setting: Setting, part: Part, own: str, name: str) -> bool:
        """Return whether a setting is for a parameter, called `own` in its part and `name` here."""
        in_model = setting.parameter == name and setting.rule in (None, self.rule.kind)
        return in_model or (setting.parameter, setting.rule) == (own, part.kind)

    def _named_parts(self) -> Iterator[tuple[Part, dict[str, str]]]:
        """Yield each part, with what the model calls each of its parameters."""
        yield self.rule, {name: name for name in self.rule.parameters()}
        for term in self.terms:
            yield term, {name: term.qualify(name) for name in term.parameters()}

    def _adds_something(self, term: Part) -> bool:
        """Return whether a term would change the model's behaviour."""
        if not isinstance(self.rule, Learner):
            return not term.acts_on_first_rule
        if term.settings:
            names = {name: name for name in self.rule.parameters()}
            return self._apply_settings(self.rule, names, [term]) != self._apply_settings(
                self.rule, names, []
            )
        return term.label not in self.rule.rule.redundant_terms

    @cached_property
    def _bias_settings(self) -> tuple[Setting, ...]:
        every = (*task_settings(self.task), *self.settings)
        return tuple(
            s for s in every if s.rule in (None, self.rule.kind) and self.is_bias(s.parameter)
        )

    def _apply_settings(
        self, part: Part, names: dict[str, str], terms: Iterable[Part]
    ) -> dict[str, Parameter]:
        """Return a part's parameters once every setting has been applied."""
        settled = dict(part.parameters())
        is_first = names.get(WEIGHT) == WEIGHT
        if self.paper and is_first and isinstance(part, Learner) and part.rule.inherits_temperature:
            settled[WEIGHT] = replace(settled[WEIGHT], fixed=True)
        by_terms = (setting for term in terms for setting in term.settings)
        for setting in (*task_settings(self.task), *by_terms, *self.settings):
            for own, name in names.items():
                if self._applies_to(setting, part, own, name):
                    settled[own] = setting.apply(settled[own])
        for name, parameter in settled.items():
            other = settled.get(parameter.confounded_with or "")
            if other and not other.fixed and not parameter.fixed:
                settled[name] = replace(parameter, fixed=True)
        return settled


def distinct(models: Iterable[Model]) -> list[Model]:
    """Keep the first of each set of models that no data could tell apart."""
    found: dict[Hashable, Model] = {}
    for model in models:
        found.setdefault(model.behaviour, model)
    return list(found.values())
