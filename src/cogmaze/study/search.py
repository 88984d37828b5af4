"""Searching over maps, and the first rule's view."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, compress, product
from typing import Any

import numpy as np

from cogmaze.data.subject import Subject
from cogmaze.engine.decisions import list_decisions
from cogmaze.inference.comparison import TIE, weights
from cogmaze.inference.fitting import Fit, Fitter, Request, fit_roughly, lowest_bic
from cogmaze.inference.jobs import Job
from cogmaze.models.catalogue import Catalogue
from cogmaze.models.model import Model
from cogmaze.study.selector import TRIAL_STEPS
from cogmaze.study.views import first_alike, list_other_views
from cogmaze.task.maze import Approach
from cogmaze.task.representation import Representation, represent, simplest_equivalent
from cogmaze.task.views import View

RANDOM_STARTS = 2
MAX_SHARED_WINNERS = 24
MAX_STRIDES, MAX_CLIMBERS = 12, 3
"""The budget of a local search: its strides, and how many of a subject's starts take a second."""
MAX_OPTIONS = 100
"""A named map with more at one decision is slow to fit, and gets other views only if it leads."""

Foothold = tuple[Subject, Fit[Model]]


@dataclass(frozen=True)
class Space:
    """The models to be searched. Equivalent representations go by one name in it."""

    catalogue: Catalogue
    memories: tuple[int, ...]
    max_maps: int
    subjects: Sequence[Subject]

    @property
    def approaches(self) -> tuple[Approach, ...]:
        return self.catalogue.task.maze.approaches

    @property
    def is_exhaustive(self) -> bool:
        return 2 ** len(self.approaches) <= self.max_maps

    @cached_property
    def state_views(self) -> list[View]:
        cues = (False, True) if self.catalogue.task.cues else (False,)
        return [self.catalogue.state_view(*each) for each in product(self.memories, cues)]

    @cached_property
    def views(self) -> list[View]:
        return self.state_views + list_other_views(self.catalogue)

    def representation(self, places: Iterable[Approach], view: View) -> Representation:
        task, places = self.catalogue.task, frozenset(places)
        view = first_alike(task, self.subjects, places, view, self.views)
        simplest = simplest_equivalent(task, places, view)
        return represent(task, places, simplest if simplest in self.views else view)

    @cached_property
    def maps(self) -> list[tuple[Approach, ...]]:
        sizes = range(len(self.approaches) + 1)
        return [places for size in sizes for places in combinations(self.approaches, size)]

    def moved(self, model: Model, places: Iterable[Approach], view: View) -> Model:
        """Return a model on another map or view. A rule that has only one view keeps it."""
        if is_bound := not model.rule.suits(self.state_views[0]):
            view = model.representation.view
        task, places = self.catalogue.task, frozenset(places)
        found = represent(task, places, view) if is_bound else self.representation(places, view)
        return replace(model, representation=found)

    def on_every_map(self, model: Model) -> list[Model]:
        views = dict.fromkeys([*self.state_views, model.representation.view])
        return [self.moved(model, places, view) for view in views for places in self.maps]

    def starts(self, seed: int) -> list[Model]:
        """Return every map on the views of states if affordable, or where local searches begin."""
        maps: Sequence[Iterable[Approach]]
        if self.is_exhaustive:
            maps = self.maps
        else:
            coins = np.random.default_rng(seed).random((RANDOM_STARTS, len(self.approaches))) < 0.5
            drawn = (list(compress(self.approaches, row)) for row in coins)
            maps = [*self.catalogue.task.maps.values(), *drawn]
        representations = [self.representation(m, view) for view in self.state_views for m in maps]
        rules = self.catalogue.rules
        return [self.catalogue.build(each, rule) for each in representations for rule in rules]

    def on_every_view(self, places: Iterable[Approach]) -> list[Model]:
        """Return each plain model on one map."""
        catalogue, places = self.catalogue, frozenset(places)
        cases = [(self.representation(places, v), r) for v in self.views for r in catalogue.rules]
        cases += [(represent(catalogue.task, places, v), r) for r, v in catalogue.rules_on_one_view]
        return [catalogue.build(*case) for case in cases]

    def toggled(self, model: Model, approaches: Iterable[Approach]) -> Model:
        """Return a model that decides at these approaches just where it did not."""
        now = model.representation
        return self.moved(model, now.places ^ set(approaches), now.view)

    def nearby_maps(self, model: Model) -> list[Model]:
        """Return the models with one place of decision more or fewer."""
        return [self.toggled(model, [approach]) for approach in self.approaches]


def search_maps(fitter: Fitter[Model], space: Space, subjects: Sequence[Subject]) -> None:
    starts = space.starts(fitter.seed)
    fitter.fit("Searching maps", (Request(s, model) for s in subjects for model in starts))
    if not space.is_exhaustive:
        _descend(
            fitter, space, [(s, fit) for s in subjects for fit in _best_starts(fitter.fits(s))]
        )
    if space.views != space.state_views or not space.is_exhaustive:
        _challenge_leaders(fitter, space, subjects)


def _best_starts(fits: list[Fit[Model]]) -> list[Fit[Model]]:
    """Return the best fit on each representation, and the best of each rule."""
    best: dict[object, Fit[Model]] = {}
    for fit in _by_bic(fits):
        best.setdefault(fit.model.representation, fit)
        best.setdefault(fit.model.rule, fit)
    return list(dict.fromkeys(best.values()))


def _challenge_leaders(fitter: Fitter[Model], space: Space, subjects: Sequence[Subject]) -> None:
    """Try every view on the named maps and the leader's, and other maps on the leader's view."""
    task = space.catalogue.task
    named = [
        places
        for places in task.maps.values()
        if space.is_exhaustive or list_decisions(task, places).most_options <= MAX_OPTIONS
    ]
    others = space.on_every_map if space.is_exhaustive else space.nearby_maps
    challenged: set[Foothold] = set()

    def new_leaders() -> list[Foothold]:
        leaders = ((s, lowest_bic(fits)) for s in subjects if (fits := fitter.fits(s)))
        return [leader for leader in leaders if leader not in challenged]

    for _ in range(MAX_STRIDES):
        requests: list[Request[Model]] = []
        for subject, fit in new_leaders():
            challenged.add((subject, fit))
            maps = dict.fromkeys([*named, fit.model.representation.places])
            models = [*(m for each in maps for m in space.on_every_view(each)), *others(fit.model)]
            requests += (Request(subject, model) for model in models)
        fitter.fit("Trying views and maps near the leader", requests)
        if not space.is_exhaustive:
            _descend(fitter, space, new_leaders())


def share_winners(
    fitter: Fitter[Model], fits: Mapping[Subject, list[Fit[Model]]], wanted: list[Model]
) -> None:
    """Fit the commonest winners, and any `wanted` models, to every subject.

    Each subject's search goes its own way, and subjects can be compared only on shared models.
    """
    winners = Counter(lowest_bic(found).model for found in fits.values())
    models = [model for model, _ in winners.most_common(MAX_SHARED_WINNERS)] + wanted
    fitter.fit("Sharing winners", (Request(s, model) for s in fits for model in models))


def _descend(fitter: Fitter[Model], space: Space, climbers: list[Foothold]) -> None:
    """Move each climber on, while that lowers the BIC and it might yet lead."""
    for _ in range(MAX_STRIDES):
        strides = _find_strides(fitter, space, climbers)
        fitter.fit("Searching maps", (Request(s, to.model, to) for (s, _), to in strides.items()))
        moved: dict[Subject, list[Fit[Model]]] = defaultdict(list)
        for (subject, fit), to in strides.items():
            for best in fitter.fits(subject, [to.model]):
                # Each stride gains less than the last, as a rule.
                gain, leader = fit.bic - best.bic, lowest_bic(fitter.fits(subject))
                if gain > TIE and best.bic - 2 * gain < leader.bic and best not in moved[subject]:
                    moved[subject].append(best)
        climbers = [(s, f) for s, fits in moved.items() for f in _by_bic(fits)[:MAX_CLIMBERS]]


def _find_strides(
    fitter: Fitter[Model], space: Space, climbers: list[Foothold]
) -> dict[Foothold, Fit[Model]]:
    """Return a better map for each climber that has one, roughly fitted.

    Each place is added or dropped alone. Then the best 2, 4, 8... of the changes that paid are
    tried together, so that a large maze takes few more strides than a small one.
    """
    # Fits on one map share a recording of the subject's steps, so they go side by side.
    singles = [(c, (approach,)) for approach in space.approaches for c in climbers]
    paying: dict[Foothold, dict[Fit[Model], tuple[Approach, ...]]] = defaultdict(dict)

    def note_those_that_pay(changes: Sequence[tuple[Foothold, tuple[Approach, ...]]]) -> None:
        models = [space.toggled(fit.model, change) for (_, fit), change in changes]
        jobs = [
            Job(f"{s.name}, {m.name}", fit_roughly, (m, s, fitter.seed, fit.values, TRIAL_STEPS))
            for ((s, fit), _), m in zip(changes, models, strict=True)
        ]
        outcomes = fitter.runner.run("Searching maps", jobs)
        for (climber, change), model, outcome in zip(changes, models, outcomes, strict=True):
            if outcome and (trial := Fit(model, **outcome)).bic < climber[1].bic - TIE:
                paying[climber][trial] = change

    note_those_that_pay(singles)
    note_those_that_pay(
        [
            (climber, tuple(trials[trial][0] for trial in _by_bic(trials)[: 2 << doublings]))
            for climber, trials in paying.items()
            for doublings in range((len(trials) - 1).bit_length())
        ]
    )
    return {climber: lowest_bic(trials) for climber, trials in paying.items()}


def _by_bic(fits: Iterable[Fit[Model]]) -> list[Fit[Model]]:
    return sorted(fits, key=lambda fit: fit.bic)


def weigh_places(
    space: Space, subject: Subject, fits: list[Fit[Model]]
) -> Iterator[dict[str, Any]]:
    """Yield the summed weight of the maps that decide at each approach.

    First over all plain models; then, if the winner has terms, over the models that share them.
    """
    winner = lowest_bic(fits).model
    sets = {"none": [fit for fit in fits if not fit.model.terms]}
    if winner.terms:
        sets[winner.term_names] = [f for f in fits if f.model.learner == winner.learner]
    for (terms, found), approach in product(sets.items(), space.approaches):
        decides = [approach in fit.model.representation.places for fit in found]
        weight = weights(found)[decides].sum()
        yield {
            "subject": subject.name,
            "terms": terms,
            "approach": ">".join(approach),
            "weight": weight,
        }
