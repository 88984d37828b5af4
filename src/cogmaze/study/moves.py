"""The models that lie one change away from another: a part added, dropped or swapped, or a map."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from cogmaze.inference.fitting import Fit
from cogmaze.models.model import Model
from cogmaze.models.parts import NO_RULE, Learner, OnView, Part
from cogmaze.parameters import Values
from cogmaze.study.search import Space
from cogmaze.study.thresholds import THRESHOLDS
from cogmaze.study.views import first_alike
from cogmaze.task.views import View

PAPER_TERMS = ("temperature", "bias", "habit", "forget")
PLAIN_TERMS = ("lapse", "carry", "forget")
BY_OUTCOME = ("habit", "bias")
"""The reward-blind parts, which are also tried apart after a win and after a loss."""


class Move(NamedTuple):
    change: Hashable
    """What it does, by which it is known again when the model has moved on."""
    model: Model
    hint: Values


class Moves:
    """All the sums of parts that a search may try."""

    def __init__(self, space: Space) -> None:
        self.space, self.catalogue = space, space.catalogue

    @cached_property
    def views(self) -> list[View]:
        catalogue, is_maze = self.catalogue, len(self.catalogue.task.maze.feeders) > 1
        names = [] if catalogue.paper else [*["0", "2"] * is_maze, *catalogue.library.own_features]
        return list(dict.fromkeys([*self.space.views, *map(catalogue.view, names)]))

    @cached_property
    def parts(self) -> list[Part]:
        """Every part that may be added, in the order in which a name lists them."""
        catalogue = self.catalogue
        if catalogue.paper:
            return list(map(catalogue.part, PAPER_TERMS))
        kinds = sorted(
            map(catalogue.part, catalogue.library.rules), key=lambda p: not p.sees_rewards
        )
        won = catalogue.view("won").features
        parts: list[Part] = []
        for kind in (*kinds, catalogue.part("bias")):
            assert isinstance(kind, OnView)
            for view, more in product(self.views, [(), won][: 1 + (kind.kind in BY_OUTCOME)]):
                part = replace(kind, features=view.features + more, cue=view.cue)
                parts += [part, replace(part, number="2")][: 1 + isinstance(part, Learner)]
        return parts + list(map(catalogue.part, PLAIN_TERMS))

    def around(self, fit: Fit[Model]) -> Iterator[Move]:
        model, values = fit.model, fit.values
        yield from self.drops(fit)
        named = {view.features for view in self._distinct_views(model)}
        for new in self.parts:
            features = tuple(f for f in getattr(new, "features", ()) if f.name != "won")
            if new not in model.terms and (features in named or not features):
                yield Move(new, self._with_terms(model, (*model.terms, new)), values)
                for old in (old for old in model.terms if _are_akin(old, new)):
                    terms = [new if term == old else term for term in model.terms]
                    yield Move((old, new), self._with_terms(model, terms), values)
        yield from self.rivals(fit)

    def drops(self, fit: Fit[Model]) -> Iterator[Move]:
        """Yield the model without each of its parts."""
        model = fit.model
        for old in model.terms:
            yield Move((old, None), model.without(old), fit.values)
        if model.rule != NO_RULE and not self.catalogue.paper:
            yield Move((model.rule, None), *without_first_rule(fit))

    def rivals(self, fit: Fit[Model]) -> Iterator[Move]:
        """Yield the model with another first rule, view or map, and the same other parts."""
        model, space = fit.model, self.space
        now, rest = model.representation, _without(fit.values, model.names_of(model.rule))
        rules = self.catalogue.rules
        if not self.catalogue.paper:
            rules = [
                p for p in map(self.catalogue.part, self.catalogue.library.rules) if p.sees_rewards
            ]
        for rule, view in product(rules, self._distinct_views(model)):
            if model.rule in (rule, NO_RULE) or view == now.view or not rule.suits(now.view):
                moved = replace(model, rule=rule, representation=replace(now, view=view))
                yield Move((rule, view), moved, fit.values if rule == model.rule else rest)
        maps = map(frozenset, space.maps) if space.is_exhaustive else None
        for places in maps or (now.places ^ {approach} for approach in space.approaches):
            yield Move(places, space.moved(model, places, now.view), fit.values)

    def consensus(self, winners: Iterable[Fit[Model]]) -> list[Model]:
        """Return the commonest core with the parts that many winners have, if there are any."""
        models = [fit.model for fit in winners]
        needs = Counter(term for model in models for term in model.terms)
        shared = [term for term, n in needs.items() if n >= THRESHOLDS.common_part * len(models)]
        cores = Counter(replace(model, terms=()) for model in models).most_common(bool(shared))
        return [self._with_terms(core, shared) for core, _ in cores]

    def _distinct_views(self, model: Model) -> list[View]:
        """Return the first of each set of views that the data cannot tell apart on a map."""
        known = model.task, self.space.subjects, model.representation.places
        return [view for view in self.views if first_alike(*known, view, self.views) == view]

    def _with_terms(self, model: Model, terms: Sequence[Part]) -> Model:
        return replace(model, terms=tuple(sorted(terms, key=self._ranks.__getitem__)))

    @cached_property
    def _ranks(self) -> dict[Part, int]:
        return {part: rank for rank, part in enumerate(self.parts)}


def without_first_rule(fit: Fit[Model]) -> tuple[Model, Values]:
    """Return a model that has only the other parts, and their estimates by the names in it."""
    model, now = fit.model, fit.model.representation
    hint = _without(fit.values, model.names_of(model.rule))
    heirs = (term for term in model.terms if isinstance(term, Learner) and term.rule.sees_rewards)
    heir = next(heirs, None)
    # A part that names no view has the first rule's, which must then stay as it is.
    if not heir or any(isinstance(term, Learner) and not term.features for term in model.terms):
        return model.without(model.rule), hint
    hint |= {n: fit.values.get(heir.qualify(n), p.default) for n, p in heir.parameters().items()}
    promoted = replace(
        model,
        representation=replace(now, view=heir.view(now.view)),
        rule=replace(heir, number="", features=(), cue=None),
        terms=tuple(term for term in model.terms if term != heir and not term.acts_on_first_rule),
    )
    return promoted, hint


def _without(values: Values, names: Collection[str]) -> dict[str, float]:
    return {name: value for name, value in values.items() if name not in names}


def _are_akin(old: Part, new: Part) -> bool:
    """Say whether one might be standing in for the other: they share their kind or their view."""
    if not (isinstance(old, OnView) and isinstance(new, OnView) and old.features) or new.number:
        return False
    return old.kind == new.kind or (old.features, old.cue) == (new.features, new.cue)
