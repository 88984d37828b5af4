"""The marginal likelihoods of a pool's leading models, from which each claim gets its probability.

A map costs no parameter, yet changes what an animal that knows nothing would do. So it can win by
mimicking fixed likings, and every model is weighed with two things that let its rivals do the same.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cogmaze.analysis.posteriors import ModelPosterior
from cogmaze.arrays import Bools
from cogmaze.engine.tape import record_view
from cogmaze.inference.averaging import BaggedModels
from cogmaze.models.parts import Bias, Slope
from cogmaze.study.claims.claims import Claim
from cogmaze.study.claims.verdicts import held_back
from cogmaze.study.search.climbing import ALL_MODELS
from cogmaze.study.search.draft import Draft, DraftTerm, prefix_of
from cogmaze.study.search.pool import Entry, Pool, Side
from cogmaze.study.search.prior import penalty
from cogmaze.study.search.screening import MAX_LEVELS
from cogmaze.study.thresholds import THRESHOLDS
from cogmaze.task.numbers import forks
from cogmaze.task.representation import state_view

N_LEADING = 8
"""How many of the pool's best fits are weighed."""
N_ON_EACH_SIDE = 2
"""How many more are weighed on each side of each claim."""
HOPELESS = 30
"""In nats. A model so far behind another seldom leads it in any bootstrap."""
LIKINGS = Bias()
"""A fixed liking for every action, in place of a model's other biases."""
LIKING_SPREADS = (0.5, 1.5, 4.5)
FORKS = Slope(features=(forks,))
"""With it, any map can be even over routes, or even at each fork."""


class Weighed(NamedTuple):
    """A model with its posterior. `draft` has its parts at the mode, `FORKS` apart."""

    draft: Draft
    posterior: ModelPosterior
    log_prior: float
    spread: float | None
    """That of its likings, if it has them in place of other biases."""

    @property
    def log_weight(self) -> float:
        return self.log_prior + self.posterior.log_evidence


class Weighing:
    """The leading models of a pool, and of each side of some claims, with their probabilities.

    Attributes
    ----------
    models, probabilities
        Each model that was weighed, and its posterior probability.
    """

    def __init__(self, pool: Pool, claims: Sequence[Claim]) -> None:
        self.pool = pool
        # Where all the models have one map, it has no rival to mimic.
        self._has_forks = len({entry.draft.places for entry in pool}) > 1
        self._sides = [ALL_MODELS]
        for claim in claims:
            self._sides += [claim.holds, claim.denies]
        self._best_on_side = np.full(len(self._sides), -np.inf)
        weighed = self._fit_variants(_shortlist(pool, self._sides[1:]))
        self.models = [each for each in weighed if np.isfinite(each.posterior.log_evidence)]
        self._bagged = BaggedModels(
            log_prior=np.array([each.log_prior for each in self.models]),
            log_evidence=np.array([each.posterior.log_evidence for each in self.models]),
            by_route=np.array([each.posterior.by_route for each in self.models]),
            animal=pool.subject.animal[pool.subject.scored],
        )
        self.probabilities = self._bagged.probabilities

    def weigh(self, claim: Claim) -> tuple[float, float]:
        """Return a claim's probability and Bayes factor; NaN if a side of it has no model."""
        holds = np.array([claim.holds.admits(each.draft) for each in self.models])
        denies = np.array([claim.denies.admits(each.draft) for each in self.models])
        if not (holds.any() and denies.any()):
            return math.nan, math.nan
        probability, bayes_factor = self._bagged.weigh(holds, denies)
        return held_back(probability, bayes_factor), bayes_factor

    def most_probable(self) -> Draft:
        """Return the most probable model, with its likings and `FORKS` if it surely has them."""
        sure_odds = THRESHOLDS.stated / (1 - THRESHOLDS.stated)
        # The spreads of its likings are one model's prior, and must not split its weight.
        totals: dict[Hashable, float] = defaultdict(float)
        for each, probability in zip(self.models, self.probabilities, strict=True):
            totals[each.draft.identity] += probability
        best = self._likeliest_of(max(totals, key=totals.__getitem__))

        # Both extras serve to make the weighing fair. The winner keeps one only if it is sure.
        without_likings = best.draft.without({LIKINGS}).identity
        if best.spread and totals.get(without_likings, 0) * sure_odds > max(totals.values()):
            best = self._likeliest_of(without_likings)
        weight = f"{prefix_of(FORKS)}weight"
        if self._has_forks and best.posterior.log_evidence_for(weight) > math.log(sure_odds):
            return best.draft.adding(DraftTerm(FORKS, {"weight": best.posterior.values[weight]}))
        return best.draft

    def _fit_variants(self, entries: Iterable[Entry]) -> Iterator[Weighed]:
        """Fit each variant of some fits. Two fits that differ in their biases may share one."""
        seen = set()
        for entry in entries:
            for draft, has_likings in self._variants(entry.draft):
                key = (draft.identity, has_likings)
                if key in seen:
                    continue
                seen.add(key)
                if has_likings:
                    yield from self._fit_at_each_spread(draft)
                else:
                    yield self._fit_under_priors(draft)

    def _likeliest_of(self, identity: Hashable) -> Weighed:
        is_alike = [each.draft.identity == identity for each in self.models]
        return self.models[np.where(is_alike, self.probabilities, -1).argmax()]

    def _variants(self, draft: Draft) -> Iterator[tuple[Draft, bool]]:
        """Yield a draft as it is, and with likings in place of its biases, saying which."""
        if not self._may_have_likings(draft):
            yield draft, False
            return
        biases = {term.part for term in draft.terms if type(term.part) is Bias}
        if biases != {LIKINGS}:
            yield draft, False
        with_likings = draft.without(biases - {LIKINGS})
        if LIKINGS not in biases:
            with_likings = with_likings.adding(DraftTerm(LIKINGS, {}))
        yield with_likings, True

    def _may_have_likings(self, draft: Draft) -> bool:
        if LIKINGS not in self.pool.space.term_set:
            return False
        task = self.pool.space.task
        actions = record_view(task, self.pool.subject, draft.places, state_view(task))
        return len(actions.levels) <= MAX_LEVELS

    def _fit_at_each_spread(self, draft: Draft) -> list[Weighed]:
        """Fit a model with likings at each spread. The others start from the middle one."""
        narrow, middle, wide = LIKING_SPREADS
        first = self._fit_under_priors(draft, middle)
        if first.log_weight < self._least_that_counts(draft):
            # Their evidence is as good as none, but their prior still counts in a Bayes factor.
            return [first._replace(spread=spread) for spread in LIKING_SPREADS]
        return [
            self._fit_under_priors(draft, narrow, first.posterior),
            first,
            self._fit_under_priors(draft, wide, first.posterior),
        ]

    def _fit_under_priors(
        self, draft: Draft, spread: float | None = None, like: ModelPosterior | None = None
    ) -> Weighed:
        """Find a model's marginal likelihood, and raise the best so far on each of its sides.

        Later models are given up once they are hopelessly behind that best, so order matters.
        `like` is the same model's posterior at another spread.
        """
        pool = self.pool
        log_prior = -penalty(pool.space, draft.without({LIKINGS}) if spread else draft) / 2
        if spread:
            # An animal is as likely to have likings, of any spread, as to have none.
            log_prior -= math.log(len(LIKING_SPREADS))
        floor = self._least_that_counts(draft) - log_prior
        if like and spread:
            posterior = like.with_bias_spread(spread, floor)
        else:
            whole = draft.adding(DraftTerm(FORKS, {})) if self._has_forks else draft
            model, start = whole.build(pool.space.candidates[0])
            posterior = ModelPosterior(model, pool.subject, start, spread, floor)
        # The side that a model is on may depend on its estimates, as with the sign of a habit.
        at_mode = Draft.of(posterior.model, posterior.values, pool.space.term_set).without({FORKS})
        weighed = Weighed(at_mode, posterior, log_prior, spread)
        is_on_side = self._find_sides(at_mode)
        self._best_on_side[is_on_side] = np.fmax(self._best_on_side[is_on_side], weighed.log_weight)
        return weighed

    def _least_that_counts(self, draft: Draft) -> float:
        """Return the log weight below which a model adds nothing to any side that it is on."""
        return float(self._best_on_side[self._find_sides(draft)].min()) - HOPELESS

    def _find_sides(self, draft: Draft) -> Bools:
        return np.array([side.admits(draft) for side in self._sides])


def _shortlist(pool: Pool, sides: Iterable[Side]) -> list[Entry]:
    """Return the best fits; and on each side, the best few and the best candidate.

    They come best first, so that hopeless ones can be given up early.
    """
    candidates = {model.name for model in pool.space.candidates}
    entries = pool.ranked(ALL_MODELS)[:N_LEADING]
    for side in sides:
        on_side = pool.ranked(side)
        entries += on_side[:N_ON_EACH_SIDE]
        entries += [entry for entry in on_side if entry.fit.model.name in candidates][:1]
    return sorted(dict.fromkeys(entries), key=lambda entry: entry.score)
