"""Estimating the score of every model that has one part more, fewer or other than a fit.

Parts learn apart and their weights enter linearly, so one pass gives a new part's values at LANES
settings, and a score test says what each would gain. Only the best few moves then need a fit.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from cogmaze.arrays import Floats, independent_columns
from cogmaze.data.subject import Subject
from cogmaze.engine.agent import Agent
from cogmaze.engine.extension import Screen
from cogmaze.engine.lanes import LANES
from cogmaze.engine.replay import Replay
from cogmaze.engine.tape import record_view
from cogmaze.inference.objective import Objective
from cogmaze.inference.score_test import ScoreTest
from cogmaze.models.likelihood import ModelLikelihood
from cogmaze.models.parts import NO_RULE, Bias, Learner, OnView, Part, Slope
from cogmaze.parameters import Values
from cogmaze.rules.rule import WEIGHT
from cogmaze.study.search.draft import Draft, DraftTerm, name_parameters
from cogmaze.study.search.pool import Entry, Pool
from cogmaze.study.search.prior import BESIDE_BIC, penalty_for_part
from cogmaze.study.search.views import sorting
from cogmaze.task.representation import Places, represent, state_view
from cogmaze.task.task import Task

ROUTES_PER_LEVEL = 20
"""A bias is not tried if the record has fewer routes than this for each of its levels."""
FEW_LEVELS = 12
"""One with no more levels than this is always tried."""
MAX_LEVELS = 150
REPLAYS_KEPT = 128
SPREAD = 0.15
"""How far, in the unit cube, new settings lie from those that did well."""
UNFITTED = 1.0
"""What a new rule is taken to gain yet, in nats, for each parameter that was only sampled."""


class Move(NamedTuple):
    """A term goes, or one comes, or both."""

    estimate: float
    """Of the change in score."""
    old: DraftTerm | None
    new: DraftTerm | None

    @property
    def added(self) -> DraftTerm | None:
        """The new term, if the move drops nothing."""
        return None if self.old else self.new

    def apply(self, draft: Draft) -> Draft:
        if self.old:
            return draft.swapping(self.old, self.new)
        return draft.adding(self.new) if self.new else draft


class Case(NamedTuple):
    """The fit with one term dropped, or none, and what that saves in score."""

    dropped: DraftTerm | None
    saving: float


class Shape(NamedTuple):
    """A rule's parameters but for its weight, which is held at 1."""

    others: Objective
    weight: str

    def propose(self, did_well: Sequence[Values], rng: np.random.Generator) -> Floats:
        """Return LANES points of the unit cube: some that did well, others near those, and more."""
        known = self.others.points(did_well or self.others.space.starts or [{}])
        # Drawing beyond the cube and then clipping puts some points on the bounds.
        points = rng.uniform(-0.1, 1.2, (LANES, len(self.others.free)))
        near = known[np.arange(LANES * 2 // 3) % len(known)]
        points[: len(near)] = near + SPREAD * rng.standard_normal(near.shape)
        points[: len(known)] = known[:LANES]
        return points.clip(0, 1)


class Screener:
    """Screens one subject's moves. What it learns of each part on each map is kept."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.task = pool.space.task
        self.subject = pool.subject
        self._rng = np.random.default_rng(pool.seed)
        self._shapes: dict[tuple[str, bool], Shape | None] = {}
        self._best: dict[Part, Values] = {}
        # A cache of a method would hold the screener in a cycle, and its memory until a collection.
        self._replay = lru_cache(REPLAYS_KEPT)(partial(_replay_alone, self.task, self.subject))
        self._n_levels: dict[tuple[Places, Part], int] = {}
        self._sortings: dict[Hashable, str] = {}
        self.parts = list(filter(self.covers, pool.space.terms))

    def covers(self, part: Part) -> bool:
        """Say whether a score test applies: the part has a view's levels, and a linear weight."""
        if isinstance(part, Learner):
            return bool(part.features) and self._shape_of(part, frozenset()) is not None
        return isinstance(part, Bias) and not isinstance(part, Slope)

    def distinct(self, parts: Iterable[Part], places: Places) -> list[Part]:
        """Leave out each part that is useless on a map, or is like an earlier one there."""
        first_of_each: dict[tuple[str, str], Part] = {}
        for part in parts:
            assert isinstance(part, OnView)
            key = (places, part.features, part.cue)
            if key not in self._sortings:
                view = part.view(state_view(self.task))
                self._sortings[key] = sorting(self.task, self.subject, places, view)
            if self._sortings[key]:
                first_of_each.setdefault((part.kind, self._sortings[key]), part)
        return list(first_of_each.values())

    # A rule's values may diverge at some of its settings, which then gain nothing.
    @np.errstate(all="ignore")
    def screen(self, entry: Entry, parts: Iterable[Part]) -> list[Move]:
        """Return each way to drop a term, add one of some parts, or do both; the best first."""
        screen, test, cases = self._prepare(entry)
        moves = []
        for case, gain in zip(cases, test.gains, strict=True):
            if case.dropped:
                moves.append(Move(-2 * gain - case.saving, case.dropped, None))
        for part in self.distinct(parts, entry.draft.places):
            test_part = self._test_bias if isinstance(part, Bias) else self._test_learner
            penalty = self._penalty(part)
            # A part that cannot be tested yields nothing.
            tested = zip(cases, test_part(screen, test, entry.draft, part), strict=False)
            for (old, saving), (gain, n_free, new) in tested:
                cost = n_free * self.pool.per_parameter + penalty
                if isinstance(part, Learner) and not (old and old.part == part):
                    gain += UNFITTED * (n_free - 1)
                moves.append(Move(cost - saving - 2 * gain, old, new))
        moves = [move for move in moves if math.isfinite(move.estimate)]
        return sorted(moves, key=lambda move: move.estimate)

    def _prepare(self, entry: Entry) -> tuple[Screen, ScoreTest, list[Case]]:
        """Expand the likelihood at a fit, as it is and with each term dropped."""
        fit = entry.fit
        model = fit.model
        likelihood = model.likelihood(self.subject)
        off = likelihood.space.off
        # A parameter on a bound cannot move to make up for a change, unless it is a part's weight.
        movable = [name for name in fit.free if name in off or name not in fit.at_bound]
        columns = np.flatnonzero([name in movable for name in likelihood.replay.parameters])
        screen = Screen(likelihood.replay, likelihood.row(fit.values)[0], columns)

        cases = [Case(None, 0.0)]
        is_off = [np.zeros(len(movable), np.bool_)]
        written = [part for part in (model.rule, *model.terms) if part != NO_RULE]
        for part, term in zip(written, entry.draft.terms, strict=True):
            own = name_parameters(model, part, fit.free)
            can_be_switched_off = not off.keys().isdisjoint(own)
            if term.part in self.pool.space.term_set and can_be_switched_off:
                cases.append(
                    Case(term, len(own) * self.pool.per_parameter + self._penalty(term.part))
                )
                is_off.append(np.array([name in own for name in movable]))
        to_off = np.array([off.get(name, fit.values[name]) - fit.values[name] for name in movable])
        test = ScoreTest(screen.gradient, screen.information, to_off, np.array(is_off))
        return screen, test, cases

    def _penalty(self, part: Part) -> float:
        return BESIDE_BIC * penalty_for_part(part) if self.pool.has_penalties else 0

    def _test_learner(
        self, screen: Screen, test: ScoreTest, draft: Draft, part: Part
    ) -> Iterator[tuple[float, int, DraftTerm]]:
        """Yield, for each case, the gain, the parameters added, and the part at its best."""
        assert isinstance(part, Learner)
        if not (shape := self._shape_of(part, draft.places)):
            return
        others = shape.others
        n_others = len(shape.others.free)
        # Where nothing lies ahead, a rule that uses the graph is only the delta rule again.
        if part.rule.sees_graph and n_others < 2:
            return
        # A rule that the model has may well want the same values on another view.
        known = [self._best[part]] if part in self._best else []
        known += [term.values for term in draft.terms if term.part.kind == part.kind]
        points = shape.propose(known, self._rng)
        rows = others.rows(points)
        extension = screen.learner(self._replay(part, draft.places), rows)
        bounds = others.space.parameters[shape.weight]
        gains, estimates = test.add_one_weight(*extension, bounds.low, bounds.high)
        lanes = gains.argmax(axis=1)
        best = np.arange(len(lanes)), lanes
        names = ["weight" if name == WEIGHT else name for name in others.space.parameters]
        settings = rows[lanes]
        settings[:, list(others.space.parameters).index(shape.weight)] = estimates[best]
        by_case = [dict(zip(names, row, strict=True)) for row in settings.tolist()]
        self._best[part] = by_case[0]
        for gain, values in zip(gains[best].tolist(), by_case, strict=True):
            yield gain, n_others + 1, DraftTerm(part, values)

    def _test_bias(
        self, screen: Screen, test: ScoreTest, draft: Draft, part: Part
    ) -> Iterator[tuple[float, int, DraftTerm]]:
        assert isinstance(part, Bias)
        seen = record_view(self.task, self.subject, draft.places, part.view(state_view(self.task)))
        most = min(max(self.subject.n_scored / ROUTES_PER_LEVEL, FEW_LEVELS), MAX_LEVELS)
        if part in draft.elements or len(seen.levels) > most:
            return
        extension = screen.bias(seen)
        if (key := (draft.places, part)) not in self._n_levels:
            # Only the levels that can be told apart count as parameters.
            self._n_levels[key] = int(independent_columns(extension[2]).sum())
        for gain in test.add_weights(*extension).tolist():
            yield gain, self._n_levels[key], DraftTerm(part, {})

    def _shape_of(self, part: Learner, places: Places) -> Shape | None:
        """Return a rule's parameters apart from its weight; None if a score test does not apply.

        It depends on the map, since some parameters matter only with decisions within a route.
        """
        if (key := (part.kind, bool(places))) not in self._shapes:
            objective = Objective(self._alone(part, places)).identifiable()
            weights = [name for name in objective.free if name in objective.space.off]
            self._shapes[key] = None
            if len(weights) == 1 and not part.rule.sees_policy:
                self._shapes[key] = Shape(objective.holding({weights[0]: 1}), weights[0])
        return self._shapes[key]

    def _alone(self, part: Part, places: Places) -> ModelLikelihood:
        assert isinstance(part, Learner)
        like = self.pool.space.candidates[0]
        model = replace(
            like,
            representation=represent(self.task, places, part.view(state_view(self.task))),
            rule=part.without_view,
            terms=(),
            settings=tuple(each for each in like.settings if each.rule and not each.variation),
            paper=False,
        )
        return model.likelihood(self.subject)


def _replay_alone(task: Task, subject: Subject, part: Learner, places: Places) -> Replay:
    agent = part.add_to(Agent(task, places), state_view(task), tuple(part.parameters()))
    return Replay(agent, subject)
