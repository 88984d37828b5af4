"""Hill climbing among models: one part, rule or place at a time, on either side of a claim."""

import math
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from cogmaze.models.model import Model
from cogmaze.models.parts import Learner, Part
from cogmaze.study.search.draft import Draft, DraftTerm, is_rule
from cogmaze.study.search.pool import Entry, Pool, Side
from cogmaze.study.search.screening import Move, Screener
from cogmaze.study.search.space import list_maps

ALL_MODELS = Side()
MIN_GAIN = 0.25
"""In score. Less is within the error of a fit."""
SLACK = 8
"""A move is fitted if its estimated score is within this of the score to beat."""
RETRY = 6
"""A move that has no estimate is fitted again if it came within this of that score before."""
RESTART_GAIN = 1
"""A part is fitted again from another start only if that is estimated to gain this much."""
FEW_PLACES = 24
"""With no more changes of place than this, a second rule gets a climb over maps too."""
MAX_SHARING = 24
"""How many candidates are fitted with the leader's habits and biases."""
SHORTLIST = 16
"""How many parts a quick screening tries."""


class Budget(NamedTuple):
    """How hard a search looks.

    Attributes
    ----------
    fits
        The most that are made for one subject.
    width
        How many of the best screened moves must fail before a model is taken as the best nearby.
    max_maps
        With no more maps than this, the leader is tried on them all.
    is_thorough
        Whether every side of a claim is searched as fully as the leader is.
    """

    fits: int
    width: int
    max_maps: int = 0
    is_thorough: bool = False


class OutOfBudget(Exception):
    """Raised in place of the first fit that the budget does not cover."""


class Climber:
    """Searches one subject's models by hill climbing, and keeps every fit in its pool."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.screener = Screener(pool)
        self.budget = Budget(fits=0, width=0)
        self._unscreened = [part for part in pool.space.terms if not self.screener.covers(part)]
        self._screened: dict[tuple[Entry, Side, bool], list[Move]] = {}
        self._sides_screened: set[Side] = set()
        """The sides on which every part has been tried once."""
        self._steps: dict[Hashable, Entry | None] = {}
        self._costs: dict[Hashable, float] = {}
        """What each change that has no score test did to the score, when it was last tried."""
        self._last_estimates: dict[Part, float] = {}
        """The best estimate for each part, when it was last screened."""
        self._rules_mapped: set[Part] = set()

    @property
    def is_out_of_budget(self) -> bool:
        return not self.pool.space.is_closed and self.pool.work >= self.budget.fits

    def find_leader(self) -> Entry:
        """Climb to the best model in the space, as far as can be told."""
        while True:
            leader = self.pool.best(ALL_MODELS)
            assert leader
            leader = self.climb(leader, ALL_MODELS)
            if self.pool.polish(leader) is leader:
                self._restart(leader)
                self._map_another_rule(leader)
                self.share_background(leader, to_beat=leader.score)
            if self.pool.best(ALL_MODELS) is leader:
                return leader

    def approach(self, leader: Entry, side: Side) -> Entry | None:
        """Return the fit on a side that is nearest to the leader, if one can be found."""
        if side.admits(leader.draft):
            return leader
        draft = leader.draft.without(side.forbids)
        first = leader.draft.first_rule
        if first and first.part in side.forbids and not self.pool.space.may_drop(first.part):
            return self._try_unscreened(leader, side, math.inf, in_full=True)
        if side.maps and draft.places not in side.maps:
            draft = draft.on_map(min(side.maps, key=sorted))
        if not side.may_avoid_repeating:
            draft = Draft(draft.places, tuple(t for t in draft.terms if not t.avoids_repeating))
        nearest = self._fit(draft)
        if side.admits(nearest.draft):
            return self._try_screened(leader, side, nearest.score, in_full=True) or nearest
        # This side needs a part or a place that the leader lacks. Take the best one move away.
        best = None
        while better := self._step(nearest, side, best.score if best else math.inf):
            best = better
        return best

    def climb(self, start: Entry, side: Side) -> Entry:
        """Move on from a fit, keeping to one side, until no move improves on it."""
        start = self.pool.finish(start)
        while better := self._step(start, side, start.score):
            start = self.pool.finish(better)
        return start

    def cross(self, entry: Entry, other: Entry, side: Side) -> Entry:
        """Give a fit every part of another that its side allows, and climb from there.

        Some parts pay only together, as Q and `forget` may, and no single move would find them.
        """
        taken = other.draft.without(side.forbids).terms
        parts = {term.part for term in taken}
        own = (term for term in entry.draft.terms if term.part not in parts)
        union = Draft(entry.draft.places, (*taken, *own))
        further = {term.part for term in union.terms if term is not union.first_rule}
        is_in_space = further <= self.pool.space.term_set.union(self.pool.space.always)
        if parts <= entry.draft.elements or not (is_in_space and side.admits(union)):
            return entry
        start = self._fit(union)
        return self.climb(start, side) if side.admits(start.draft) else entry

    def share_background(self, source: Entry, to_beat: float = math.inf) -> dict[Model, Entry]:
        """Fit the leading candidates with a fit's habits and biases, to compare like with like."""
        terms = self.pool.space.term_set
        if not terms:
            return {}
        entries = {}
        background = [t for t in source.draft.terms if not is_rule(t.part) and t.part in terms]
        for fit in self.pool.candidates[:MAX_SHARING]:
            draft = Draft.of(fit.model, fit.values)
            added = [term for term in background if term.part not in draft.elements]
            # A background changes what is left for a rule to do, so its bare fit is no guide.
            own = [DraftTerm(t.part, {}) if added and is_rule(t.part) else t for t in draft.terms]
            entries[fit.model] = self.pool.fit(Draft(draft.places, (*own, *added)), to_beat)
        return entries

    def screen(self, entry: Entry, in_full: bool = True, side: Side = ALL_MODELS) -> list[Move]:
        """Return the screened moves from a fit: with all of a side's parts, or the likeliest."""
        for key in ((entry, ALL_MODELS, True), (entry, side, True), (entry, side, in_full)):
            if key in self._screened:
                return self._screened[key]
        parts = [part for part in self.screener.parts if part not in side.forbids]
        if not in_full and self._last_estimates:
            promising = sorted(parts, key=lambda part: self._last_estimates.get(part, -math.inf))
            shortlist = set(promising[:SHORTLIST])
            parts = [part for part in parts if part in shortlist]
        else:
            in_full = True
        moves = self.screener.screen(entry, parts)
        self._screened[entry, side, in_full] = moves
        self._last_estimates |= dict.fromkeys(parts, math.inf)
        # The moves come best first, so going backwards leaves each part with its best.
        for move in reversed(moves):
            if move.new:
                self._last_estimates[move.new.part] = move.estimate
        return moves

    def _restart(self, leader: Entry) -> None:
        """Make a few large changes, and let each find parts of its own before it is judged.

        They are the maps with no places and with all; and Q in front, forgetting between sessions,
        whose place a habit takes in any search that adds one part at a time.
        """
        space = self.pool.space
        draft = leader.draft
        starts = []
        if space.moves_places:
            starts += [draft.on_map([]), draft.on_map(space.task.maze.approaches)]
        front = [DraftTerm(part, {}) for part in space.terms if part.label in ("Q@1", "forget")]
        if len(front) == 2 and len(self.pool.subject.sessions) > 1:
            rest = draft.without({term.part for term in front})
            starts.append(Draft(draft.places, (*front, *rest.terms)))
        for start in starts:
            entry: Entry | None = self._fit(start)
            while entry:
                entry = self._try_screened(entry, ALL_MODELS, entry.score, in_full=True)

    def _map_another_rule(self, leader: Entry) -> None:
        """Let the next best rule find a map of its own, since it may pay on that map alone."""
        space = self.pool.space
        draft = leader.draft
        first = leader.draft.first_rule
        if not (first and 0 < len(space.changes_of_place) <= FEW_PLACES):
            return
        rules = (Draft.of(fit.model, fit.values).first_rule for fit in self.pool.candidates)
        rule = next((each for each in rules if each and each.part.kind != first.part.kind), None)
        if not rule or rule.part in draft.elements | self._rules_mapped:
            return
        self._rules_mapped.add(rule.part)
        entry = self._fit(draft.swapping(first, rule))
        while True:
            maps = (entry.draft.places ^ places for places in space.changes_of_place)
            best = min((self._fit(entry.draft.on_map(m), entry.score) for m in maps), key=_score)
            if best.score > entry.score - MIN_GAIN:
                return
            entry = self.pool.finish(best)

    def _step(self, start: Entry, side: Side, to_beat: float) -> Entry | None:
        """Return a fit one move away, on a side, that beats a score. Cheap moves come first."""
        key = start, side, to_beat, self.budget
        if (known := self._steps.get(key)) and known not in self.pool:
            # That model has since been fitted again, and its score may have risen by a penalty.
            del self._steps[key]
        if key not in self._steps and start.fit.bic < math.inf:
            self._steps[key] = self._try_moves(start, side, to_beat)
        return self._steps.get(key)

    def _try_moves(self, start: Entry, side: Side, to_beat: float) -> Entry | None:
        if self.budget.is_thorough or side == ALL_MODELS:
            return (
                self._try_screened(start, side, to_beat, in_full=False)
                or self._try_unscreened(start, side, to_beat, in_full=False)
                or self._try_screened(start, side, to_beat, in_full=True)
                or self._try_unscreened(start, side, to_beat, in_full=True)
            )
        if side.is_of_one_place:
            # One place seldom changes which parts are needed, and each new map is dear to screen.
            return self._try_unscreened(start, side, to_beat, in_full=False)
        better = self._try_screened(start, side, to_beat, in_full=False)
        better = better or self._try_unscreened(start, side, to_beat, in_full=False)
        if better or side in self._sides_screened:
            return better
        # A part that the leader had no use for may stand in for what this side lacks. Once all have
        # been tried here, the shortlist has those that might.
        self._sides_screened.add(side)
        return self._try_screened(start, side, to_beat, in_full=True)

    def _try_screened(
        self, start: Entry, side: Side, to_beat: float, in_full: bool
    ) -> Entry | None:
        """Fit the moves that a score test ranks best, and return the first that beats a score."""
        if not self.pool.space.terms:
            return None
        n_left = self.budget.width
        to_beat -= MIN_GAIN
        for move in self.screen(start, in_full, side):
            if not n_left or start.score + move.estimate > to_beat + SLACK:
                break
            # A part in its own place is the same model from another start.
            is_restart = bool(move.old and move.new and move.old.part == move.new.part)
            if is_restart and move.estimate > -RESTART_GAIN:
                continue
            if side.admits(draft := move.apply(start.draft)):
                entry = self._fit(draft, to_beat, is_restart)
                n_left -= 1
                if entry.score < to_beat and side.admits(entry.draft):
                    return entry
        return None

    def _try_unscreened(
        self, start: Entry, side: Side, to_beat: float, in_full: bool
    ) -> Entry | None:
        """Fit the moves that have no score test, and return the best that beats a score.

        Unless `in_full`, skip those that were far from doing so when they were last tried.
        """
        first = start.draft.first_rule
        to_beat -= MIN_GAIN
        better: list[Entry] = []
        for change, draft in self._list_changes(start.draft, in_full):
            key = change, first and first.part.kind
            is_worth_trying = start.score + self._costs.get(key, -math.inf) < to_beat + RETRY
            if side.admits(draft) and (in_full or is_worth_trying):
                best_so_far = min(map(_score, better), default=to_beat)
                entry = self._fit(draft, min(to_beat, best_so_far + SLACK))
                self._costs[key] = entry.best_case - start.score
                if entry.score < to_beat and side.admits(entry.draft):
                    better.append(entry)
        self._combine_places(start, side, better)
        return min((each for each in better if side.admits(each.draft)), key=_score, default=None)

    def _combine_places(self, start: Entry, side: Side, better: list[Entry]) -> None:
        """Fit the best 2, 4, 8 and so on of the changes of one place together, adding to `better`.

        Otherwise a large maze would take a step of the search for each place.
        """
        changes = [each.draft.places ^ start.draft.places for each in sorted(better, key=_score)]
        changes = [change for change in changes if len(change) == 1]
        count = 1
        while count < len(changes):
            count *= 2
            places = start.draft.places ^ frozenset().union(*changes[:count])
            draft = start.draft.on_map(places)
            if side.admits(draft):
                better.append(self._fit(draft, min(map(_score, better))))

    def _list_changes(self, draft: Draft, in_full: bool) -> Iterator[tuple[Hashable, Draft]]:
        """Yield the moves that a score test cannot judge, each with a name for what it changes."""
        space = self.pool.space
        first = draft.first_rule
        for term in draft.terms:
            if term.part in space.term_set and (in_full or term.part in self._unscreened):
                yield ("drop", term.part), draft.swapping(term, None)
        for part in self._unscreened:
            if part not in draft.elements:
                yield part, draft.adding(DraftTerm(part, {}))
        if first:
            yield from self._list_first_rules(draft, first)
        if space.moves_places or not first:
            most_maps = self.budget.max_maps if in_full and space.moves_places else 0
            for places in (*space.maps, *list_maps(space.task, most_maps)):
                if places != draft.places:
                    yield places, draft.on_map(places)
        for places in space.changes_of_place:
            yield (places, places <= draft.places), draft.on_map(draft.places ^ places)

    def _list_first_rules(self, draft: Draft, first: DraftTerm) -> Iterator[tuple[Hashable, Draft]]:
        """Yield the draft with another first rule on the same view, or the same on another."""
        space = self.pool.space
        for rule in space.rules:
            assert isinstance(rule, Learner) and isinstance(first.part, Learner)
            has_its_view = (rule.features, rule.cue) == (first.part.features, first.part.cue)
            if rule.kind != first.part.kind and (has_its_view or rule.rule.only_view):
                yield ("first", rule), draft.swapping(first, DraftTerm(rule, {}))
            elif rule.kind == first.part.kind and not has_its_view and rule not in space.term_set:
                yield ("first", rule), draft.swapping(first, DraftTerm(rule, first.values))

    def _fit(self, draft: Draft, to_beat: float = math.inf, afresh: bool = False) -> Entry:
        if self.is_out_of_budget:
            raise OutOfBudget
        return self.pool.fit(draft, to_beat, afresh)


def _score(entry: Entry) -> float:
    return entry.score
