"""From names and settings, as users give them, to models."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

from cogmaze.engine.model import Model, Setting, scope
from cogmaze.engine.terms import TERM_PARAMETERS, TERMS
from cogmaze.errors import CogmazeError, look_up
from cogmaze.rules.definition import BUILTIN_RULES, Definition
from cogmaze.task.representation import Representation, essence, parse_representation
from cogmaze.task.task import Task

logger = logging.getLogger("cogmaze")


@dataclass(frozen=True)
class Catalogue:
    """All the models that a task, a set of rules and the user's settings make."""

    task: Task
    rules: dict[str, Definition]
    settings: tuple[Setting, ...] = ()

    def with_settings(
        self,
        fixed: Mapping[str, float],
        free: Iterable[str] = (),
        bounds: Mapping[str, tuple[float, float]] | None = None,
    ) -> Self:
        """Also fix, free or bound these parameters, named as ``alpha`` or ``DRL.alpha``."""
        bounds = bounds or {}
        if both := set(free) & set(fixed):
            raise CogmazeError(f"{min(both)} is both set and free. Choose one.")
        # A setting for one rule comes last, so that it overrides one for all rules.
        names = sorted({*free, *bounds, *fixed}, key=lambda name: ("." in name, name))
        settings = []
        for name in names:
            parameter, rule = scope(name)
            rule = rule and look_up(rule, self.rules, "rule")
            settings.append(Setting(parameter, rule, fixed.get(name), bounds.get(name)))
        return replace(self, settings=(*self.settings, *settings))

    def model(self, name: str) -> Model:
        """Read a name such as ``Turns@2.DRL+habit``."""
        representation, dot, learner = name.strip().partition(".")
        if not dot:
            raise CogmazeError(f'"{name}" is not a model. Write Representation.Rule: Turns.DRL.')
        return self.build(parse_representation(self.task, representation), learner)

    def build(self, representation: Representation, learner: str) -> Model:
        rule, *terms = learner.split("+")
        try:
            definition = self.rules[look_up(rule, self.rules, "rule")]
        except CogmazeError as error:
            raise CogmazeError(
                f"{error} Give a rule of your own with --rule FILE, or rules=[...] in Python."
            ) from None
        known_terms = tuple(look_up(term, TERMS, "term") for term in terms)
        return Model(self.task, representation, definition, known_terms, self.settings)

    def representations(self) -> list[Representation]:
        """Return the task's named maps, or else Paths and Turns, at each memory and cue."""
        names = self.task.file.representations or self.task.maps
        cues = (False, True) if self.task.cues else (False,)
        return [
            Representation(name, self.task.maps[name], memory, cued)
            for memory, cued, name in product(self.task.file.memory, cues, names)
        ]

    def candidates(self, names: Iterable[str] | None = None) -> list[Model]:
        """Return the named models, or the task's, each once however many names it has.

        A rule's name alone stands for that rule on each of the task's representations.
        """
        named = list(names or ())
        own_rules = list(self.rules)[len(BUILTIN_RULES) :]
        models: list[Model] = []
        for name in named or [*(self.task.file.models or self.rules), *own_rules]:
            if "." in name or name.split("@")[0] in self.task.maps:
                models.append(self.model(name))
            else:
                models += [self.build(each, name) for each in self.representations()]
            if len(models[-1].terms) < name.count("+"):
                logger.warning(f"{name} is fitted as {models[-1].learner}: the rest adds nothing.")
        unique = distinct(models)
        for dropped in {model.name for model in models} - {model.name for model in unique}:
            if dropped in named:
                logger.warning(f"{dropped} is the same model as another here, and is left out.")
        if unused := [rule for rule in own_rules if all(m.rule.name != rule for m in unique)]:
            logger.warning(f"No model here uses {unused[0]}. To fit it, add --model {unused[0]}.")
        self.check_settings(unique)
        return unique

    def check_settings(self, models: Iterable[Model]) -> None:
        """Refuse a setting that would change none of these models, as it is probably a slip."""
        models = list(models)
        for setting in self.settings:
            scoped = [m for m in models if setting.rule in (None, m.rule.name)]
            known = dict.fromkeys(name for model in scoped for name in model.parameters)
            if (meant := look_up(setting.parameter, known, "parameter")) != setting.parameter:
                raise CogmazeError(f'Write "{setting.parameter}" as "{meant}".')
            for model in scoped:
                parameter = model.parameters.get(setting.parameter)
                twin = parameter and parameter.fixed and parameter.confounded_with
                if twin and setting.value is None:
                    logger.warning(
                        f"In {model.rule.name}, {setting.parameter} stays fixed: its effect "
                        f"cannot be told from that of {twin}."
                    )
                    break
        every = [*(rule.parameters for rule in self.rules.values()), *TERM_PARAMETERS.values()]
        for name in self.task.file.parameters:
            for own in list(self.rules.values())[len(BUILTIN_RULES) :]:
                if name in own.parameters:
                    logger.warning(f'The task\'s setting of "{name}" applies to {own.name} too.')
            if not any(
                scope(name)[0] in group for group in (*every, *(m.parameters for m in models))
            ):
                logger.warning(f'The task sets "{name}", but no rule here has that parameter.')


def distinct(models: Iterable[Model]) -> list[Model]:
    """Keep the first of each set of models that no data could tell apart."""
    found: dict[object, Model] = {}
    for model in models:
        found.setdefault((essence(model.task, model.representation), model.learner), model)
    return list(found.values())
