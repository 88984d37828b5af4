"""Every fit that a search has made for one subject, and the one score that ranks them."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cogmaze.data.subject import Subject
from cogmaze.inference.fitting import Fit, Optimiser, fit_model, ranked
from cogmaze.inference.jobs import Tally
from cogmaze.inference.newton import Maximum
from cogmaze.inference.objective import Objective
from cogmaze.inference.optimise import maximise, refine
from cogmaze.models.model import Model
from cogmaze.models.parts import Part
from cogmaze.parameters import Values
from cogmaze.study.search.draft import HABIT, Draft, DraftTerm, Element
from cogmaze.study.search.prior import BESIDE_BIC, penalty
from cogmaze.study.search.space import Space
from cogmaze.task.representation import Places

POLISHING_COST = 10
"""A fit from many starts costs about as much as this many fits from one start."""
ORDINARY_PARAMETERS = 30
"""Beyond this many parameters, the cost of a fit grows as the square of their number."""
CANCELLING_PENALTY = 20
"""Two habits that cancel can fit almost anything, and would lead the search astray."""


class Side(NamedTuple):
    """The models on one side of a claim. The default is all models."""

    needs: frozenset[Element] | None = None
    """They have at least one of these."""
    forbids: frozenset[Element] = frozenset()
    may_avoid_repeating: bool = True
    """Whether they may have a habit of negative weight."""
    maps: frozenset[Places] | None = None
    """They have one of these."""

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing that it could have, as in a task with no cue."""
        return self.needs is not None and not self.needs

    @property
    def is_of_one_place(self) -> bool:
        marks = self.needs or self.forbids
        return len(marks) == 1 and not isinstance(next(iter(marks)), Part)

    def admits(self, draft: Draft) -> bool:
        """Say whether a model is on this side."""
        if not self.forbids.isdisjoint(draft.elements):
            return False
        if self.needs is not None and self.needs.isdisjoint(draft.elements):
            return False
        if self.maps is not None and draft.places not in self.maps:
            return False
        return self.may_avoid_repeating or not any(term.avoids_repeating for term in draft.terms)


@dataclass(eq=False)
class Entry:
    """A fit in the pool.

    Attributes
    ----------
    score
        Its BIC, plus the pool's penalties. Lower is better.
    is_polished
        Whether it was fitted from many starts, and not only from a like model's estimates.
    """

    subject: Subject
    fit: Fit[Model]
    draft: Draft
    score: float
    is_polished: bool

    @property
    def best_case(self) -> float:
        """The score that it might reach, if its climb was cut short."""
        return self.score - 2 * self.fit.headroom


class Pool:
    """One subject's fits in one space. Models that no data could tell apart share an entry."""

    def __init__(
        self, subject: Subject, space: Space, fits: Sequence[Fit[Model]], seed: int
    ) -> None:
        """Begin with some fits, those of the candidates among them."""
        self.subject = subject
        self.space = space
        self.seed = seed
        self.n_fits = 0
        self.work = 0.0
        """What its fits have cost, with an ordinary one as 1."""
        self.per_parameter = math.log(subject.n_scored)
        self._entries: dict[Hashable, Entry] = {}
        self._models: dict[Hashable, Model] = {}
        self._identified: set[tuple[str, bool]] = set()
        # The paper ranks by BIC alone, and a list of candidates leaves little room for luck.
        self.has_penalties = not (space.is_closed or space.candidates[0].paper)
        candidates = set(space.candidates)
        self.candidates = ranked(fit for fit in fits if fit.model in candidates)
        for fit in fits:
            self.keep(fit, is_polished=fit.model in candidates)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries.values())

    def __contains__(self, entry: Entry) -> bool:
        return self._entries.get(entry.fit.model.behaviour) is entry

    def on(self, side: Side) -> list[Entry]:
        return [entry for entry in self if entry.score < math.inf and side.admits(entry.draft)]

    def ranked(self, side: Side) -> list[Entry]:
        return sorted(self.on(side), key=lambda entry: entry.score)

    def best(self, side: Side) -> Entry | None:
        return min(self.on(side), key=lambda entry: entry.score, default=None)

    def keep(self, fit: Fit[Model], is_polished: bool) -> Entry:
        """Take in a fit, unless the pool has a better one of that model. Return the one it has."""
        known = self._entries.get(fit.model.behaviour)
        if known and not known.fit.headroom and known.fit.bic < fit.bic + 0.01:
            known.is_polished |= is_polished
            return known
        draft = Draft.of(fit.model, fit.values, self.space.term_set)
        entry = Entry(self.subject, fit, draft, self.score(fit, draft), is_polished)
        self._entries[fit.model.behaviour] = entry
        return entry

    def fit(self, draft: Draft, to_beat: float = math.inf, afresh: bool = False) -> Entry:
        """Fit a draft from its estimates. Give up early if it plainly cannot beat a score.

        A model that is in the pool is not fitted again, unless from a start that is `afresh`.
        """
        always = (DraftTerm(part, {}) for part in self.space.always if part not in draft.elements)
        whole = draft.adding(*always)
        model = self._build(whole)
        known = self._entries.get(model.behaviour)
        if not known or afresh:
            hint = whole.start_for(model)
        elif not known.fit.headroom or known.best_case >= to_beat:
            return known
        else:
            # Its climb was cut short when there was a better score to beat. Take it up again.
            model = known.fit.model
            hint = known.fit.values
        limit = to_beat - self.penalty(draft)

        def climb(objective: Objective, seed: int, hint: Values | None) -> Maximum:
            # This is the log-likelihood at which its BIC would just reach the limit.
            floor = (len(objective.free) * self.per_parameter - limit) / 2
            return refine(objective, seed, hint, floor)

        return self._fit(model, climb, hint)

    def finish(self, entry: Entry) -> Entry:
        """Climb on, if a fit was cut short."""
        if not entry.fit.headroom or entry.is_polished:
            return entry
        entry = self._fit(entry.fit.model, refine, entry.fit.values)
        return self.polish(entry) if entry.fit.headroom else entry

    def polish(self, entry: Entry) -> Entry:
        """Look for a higher maximum from many starts, since sums of parts have several."""
        if entry.is_polished:
            return entry
        return self._fit(entry.fit.model, maximise, entry.fit.values)

    def score(self, fit: Fit[Model], draft: Draft | None = None) -> float:
        """Return a fit's BIC, plus the penalties that make the plainer model win a near tie."""
        score = fit.bic + self.penalty(draft or Draft.of(fit.model, fit.values))
        if self.has_penalties and _has_cancelling_habits(fit):
            score += CANCELLING_PENALTY
        return score

    def penalty(self, draft: Draft) -> float:
        return BESIDE_BIC * penalty(self.space, draft) if self.has_penalties else 0

    def _build(self, draft: Draft) -> Model:
        """Return a draft's model. A search comes back to most of them, so each is built once."""
        if (key := draft.identity) not in self._models:
            self._models[key] = draft.model(self.space.candidates[0])
        return self._models[key]

    def _fit(self, model: Model, optimiser: Optimiser, hint: Values) -> Entry:
        """Fit a model, and keep the fit.

        Probing for parameters that the data cannot identify takes a third of a local fit, so it is
        skipped where each kind of part has passed it before, on a map of the same sort.
        """
        self.n_fits += 1
        Tally.count_fit()
        kinds = {(part.kind, bool(model.agent.places)) for part in (model.rule, *model.terms)}
        is_thorough = optimiser is maximise
        skips_probing = kinds <= self._identified and not is_thorough
        held: Values | None = {} if skips_probing else None
        fit = fit_model(
            model, self.subject, optimiser, self.seed, hint, held, by_session=is_thorough
        )
        size = max(len(fit.free) / ORDINARY_PARAMETERS, 1)
        self.work += size**2 * (POLISHING_COST if is_thorough else 1)
        if all(each.fixed or name in fit.free for name, each in model.parameters.items()):
            self._identified |= kinds
        return self.keep(fit, is_thorough)


def _has_cancelling_habits(fit: Fit[Model]) -> bool:
    """Say whether a habit's weight is on a bound, and another habit pulls the other way."""
    names = (f"{part.label}_weight" for part in fit.model.terms if part.kind == HABIT)
    weights = {name: fit.values[name] for name in names if name in fit.values}
    signs = {weight > 0 for weight in weights.values()}
    return len(signs) > 1 and not weights.keys().isdisjoint(fit.at_bound)
