"""A model taken apart, so that a search can change it and keep the estimates of what stays."""

from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from cogmaze.models.model import Model
from cogmaze.models.parts import NO_RULE, Bias, Learner, OnView, Part
from cogmaze.parameters import Values
from cogmaze.rules.rule import WEIGHT
from cogmaze.task.maze import Approach
from cogmaze.task.representation import Places, represent, state_view
from cogmaze.task.views import View

HABIT = "habit"

Element = Part | Approach
"""Something that a model has or lacks: a part on a view, or a place of decision."""


class DraftTerm(NamedTuple):
    """A part of a draft, with its estimates."""

    part: Part
    values: Values
    """Its estimates so far, named as in any part but the first: `alpha`, `weight`, or a level."""

    @property
    def named_values(self) -> dict[str, float]:
        """Its estimates under the names that they have in a model, where it is a further part."""
        return {prefix_of(self.part) + name: value for name, value in self.values.items()}

    @property
    def avoids_repeating(self) -> bool:
        return self.part.kind == HABIT and self.values.get("weight", 0) < 0


def is_rule(part: Part) -> bool:
    """Say whether a part is a learning rule. A habit learns too, but not from reward."""
    return isinstance(part, Learner) and part.kind != HABIT


def on_view(part: Part, view: View) -> Part:
    """Return a part with its view written out. Plain `bias` is the name of `bias@1`."""
    assert isinstance(part, OnView)
    is_plain_bias = isinstance(part, Bias) and view.name == "@1"
    features = () if is_plain_bias else view.features
    if (part.number, part.features, part.cue) == ("", features, view.cue):
        return part
    return replace(part, number="", features=features, cue=view.cue)


def prefix_of(part: Part) -> str:
    """Return what comes before the names of a part's parameters, where it is not the first."""
    return f"{part.label}_" if isinstance(part, OnView) else ""


@dataclass(frozen=True, eq=False)
class Draft:
    """A map and some parts. The earliest that is a rule will be the model's first rule."""

    places: Places
    terms: tuple[DraftTerm, ...]

    @classmethod
    def of(cls, model: Model, values: Values, as_written: Container[Part] = ()) -> Self:
        """Take a model apart. Parts get their views written out, but for those `as_written`."""
        terms = []
        first_view = model.representation.view
        for part in (model.rule, *model.terms):
            if part == NO_RULE:
                continue
            # Give parameters their bare names, so that a part keeps them wherever it is put.
            names = name_parameters(model, part, values)
            if part is model.rule:
                own = {name.replace(WEIGHT, "weight"): values[name] for name in names}
            else:
                own = {name.removeprefix(prefix_of(part)): values[name] for name in names}
            if isinstance(part, OnView) and part not in as_written:
                inherited = state_view(model.task) if isinstance(part, Bias) else first_view
                part = on_view(part, part.view(inherited))
            terms.append(DraftTerm(part, own))
        return cls(model.representation.places, tuple(terms))

    @cached_property
    def elements(self) -> frozenset[Element]:
        return frozenset([*self.places, *(term.part for term in self.terms)])

    @cached_property
    def first_rule(self) -> DraftTerm | None:
        return next((term for term in self.terms if is_rule(term.part)), None)

    @property
    def identity(self) -> Hashable:
        """A key that is equal for drafts of one model."""
        first = self.first_rule
        labels = sorted(term.part.label for term in self.terms)
        return self.places, first and first.part.label, *labels

    def adding(self, *terms: DraftTerm) -> "Draft":
        return Draft(self.places, (*self.terms, *terms))

    def swapping(self, old: DraftTerm, new: DraftTerm | None) -> "Draft":
        """Return it with another term in the place of one, or with none."""
        terms = (new if term is old else term for term in self.terms)
        return Draft(self.places, tuple(term for term in terms if term))

    def without(self, elements: Container[Element]) -> "Draft":
        places = frozenset(place for place in self.places if place not in elements)
        return Draft(places, tuple(term for term in self.terms if term.part not in elements))

    def on_map(self, places: Iterable[Approach]) -> "Draft":
        return Draft(frozenset(places), self.terms)

    def build(self, like: Model) -> tuple[Model, Values]:
        """Return the model, with the task and settings of another, and where its fit may start."""
        model = self.model(like)
        return model, self.start_for(model)

    def model(self, like: Model) -> Model:
        """Return the model, with the task and settings of another."""
        rule = NO_RULE
        view = state_view(like.task)
        if first := self.first_rule:
            assert isinstance(first.part, Learner)
            rule = first.part.without_view
            view = first.part.view(view)
        representation = represent(like.task, self.places, view)
        parts = tuple(term.part for term in self._further_terms)
        return replace(like, representation=representation, rule=rule, terms=parts)

    def start_for(self, model: Model) -> dict[str, float]:
        """Return its estimates, under the names that they have in its model."""
        hint = {}
        if first := self.first_rule:
            hint = {_as_first(name): value for name, value in first.values.items()}
        for term in self._further_terms:
            hint |= term.named_values
        # A parameter that varies by condition starts every level at its one estimate.
        for each in model.agent.variations:
            if each.parameter in hint:
                hint = dict.fromkeys(each.names, hint[each.parameter]) | hint
        return hint

    @cached_property
    def _further_terms(self) -> list[DraftTerm]:
        """All but the first rule, in the order and with the labels of a model's name."""
        first = self.first_rule
        seen = [first.part.label] if first else []
        terms = []
        for part, values in sorted((term for term in self.terms if term is not first), key=_order):
            seen.append(part.label)
            # A second part of one kind on one view takes a number, as in "habit2".
            if isinstance(part, OnView) and (count := seen.count(part.label)) > 1:
                part = replace(part, number=str(count))
            terms.append(DraftTerm(part, values))
        return terms


def name_parameters(model: Model, part: Part, among: Iterable[str]) -> list[str]:
    """Return the names, among those of a fit, that are a part's."""
    if isinstance(part, Bias):
        return [name for name in among if name.startswith(prefix_of(part))]
    own = model.names_of(part)
    return [name for name in among if name in own]


def _as_first(name: str) -> str:
    return name.replace("weight", WEIGHT) if name.partition(":")[0] == "weight" else name


def _order(term: DraftTerm) -> tuple[bool, bool, bool, str]:
    """Return a key that sorts terms as a model's name does: rules, habits, biases, the rest."""
    part = term.part
    return not is_rule(part), part.kind != HABIT, not isinstance(part, Bias), part.label
