"""Searching sums of parts: from a subject's best plain model, one change at a time."""

import math
from collections.abc import Generator, Hashable, Iterable, Sequence
from typing import Any

from cogmaze.data.subject import Subject
from cogmaze.inference.fitting import Fit, Fitter, Request, fit_roughly, lowest_bic
from cogmaze.inference.jobs import Job
from cogmaze.inference.optimise import FULL_STEPS
from cogmaze.models.model import Model
from cogmaze.study.moves import Move, Moves
from cogmaze.study.selector import MAX_POLISHED, MIN_GAIN, TRIAL_SLACK, TRIAL_STEPS, could_pay
from cogmaze.study.thresholds import THRESHOLDS

SHORTLIST, FINALISTS = 12, 4
"""So many of the changes that came nearest are tried again first; so many trials are finished."""
NEAR = -2 * TRIAL_SLACK
"""A change that lost no more than this in BIC may pay once the model has moved on."""

Batch = tuple[list[Move], int]
Steps = Generator[Batch, list[Fit[Model] | None], Any]
"""Yields moves and how many steps to fit each for, and is sent the fits."""


def search_terms(
    fitter: Fitter[Model], moves: Moves, subjects: Sequence[Subject], budget: int
) -> dict[str, dict[str, Any]]:
    """Leave each subject's best sum and its rivals with the fitter. Say how far each search got."""
    climbers = [Climber(s, moves, fits, budget) for s in subjects if (fits := fitter.fits(s))]
    waiting: dict[Climber, tuple[Steps, Any]] = {each: (each.search(), None) for each in climbers}
    number = 0
    while batches := _advance(waiting):
        number += 1
        jobs = [
            Job(
                f"{climber.subject.name}, {move.model.name}",
                fit_roughly,
                (move.model, climber.subject, fitter.seed, move.hint, n_steps),
            )
            for climber, (batch, n_steps) in batches.items()
            for move in batch
        ]
        found = iter(fitter.runner.run(f"Searching parts, round {number}", jobs))
        for climber, (batch, _) in batches.items():
            outcomes = zip(batch, found, strict=False)
            waiting[climber] = waiting[climber][0], [o and Fit(m.model, **o) for m, o in outcomes]
    thorough = []
    for climber in climbers:
        ranked = sorted(climber.kept, key=lambda fit: fit.bic)
        thorough += [Request(climber.subject, fit.model, fit) for fit in ranked[:MAX_POLISHED]]
        for fit in ranked[MAX_POLISHED:]:
            if fit.model.terms:
                fitter.keep(climber.subject, fit)
    fitter.fit("Fitting the best sums", thorough)
    return {c.subject.name: {"tried": c.n_tried, "cut_short": c.is_cut_short} for c in climbers}


def _advance(waiting: dict["Climber", tuple[Steps, Any]]) -> dict["Climber", Batch]:
    batches = {}
    for climber, (steps, answer) in list(waiting.items()):
        try:
            batches[climber] = steps.send(answer)
        except StopIteration:
            del waiting[climber]
    return batches


class Climber:
    """One subject's search."""

    def __init__(
        self, subject: Subject, moves: Moves, plain: list[Fit[Model]], budget: int
    ) -> None:
        self.subject, self.moves, self.budget = subject, moves, budget
        self.n_tried, self.is_cut_short = 0, False
        self.kept: list[Fit[Model]] = []
        self._starts = [lowest_bic(plain)]
        self._margin = THRESHOLDS.part_margin
        if moves.catalogue.paper:
            # With four terms there is little room for luck, and a start from each rule is cheap.
            rules = dict.fromkeys(fit.model.rule for fit in plain)
            self._starts = [lowest_bic(f for f in plain if f.model.rule == rule) for rule in rules]
            self._margin = 0
        self._tried = {fit.model.behaviour: self._score(fit) for fit in plain}
        self._gains: dict[Hashable, float] = {}

    def search(self) -> Steps:
        ends = []
        for fit in (start for start in self._starts if start.bic < math.inf):
            while better := (yield from self._step(fit)):
                fit = better
            ends.append(fit)
        if ends:
            best = min(ends, key=self._score)
            rivals = yield (
                self._sensible(
                    [
                        Move(None, best.model, best.values),
                        *self._worth_trying(self.moves.rivals(best), best),
                    ]
                ),
                FULL_STEPS,
            )
            self.kept = [fit for fit in rivals if fit]

    def _step(self, fit: Fit[Model]) -> Steps:
        """Return a better model nearby, if there is one. The likeliest changes are tried first."""
        around = self._worth_trying(self.moves.around(fit), fit)
        promising = sorted(
            (move for move in around if self._gains.get(move.change, -math.inf) > NEAR),
            key=lambda move: -self._gains[move.change],
        )
        for moves in ([*self.moves.drops(fit), *promising[:SHORTLIST]], around):
            if better := (yield from self._try(fit, moves)):
                return better
        return None

    def _try(self, fit: Fit[Model], moves: list[Move]) -> Steps:
        moves = [m for m in self._sensible(moves, fit) if m.model.behaviour not in self._tried]
        now = self._score(fit)
        room = self.budget - self.n_tried
        self.is_cut_short |= len(moves) > room
        if not (moves := moves[:room]):
            return None
        self.n_tried += len(moves)
        trials = yield moves, TRIAL_STEPS
        for move, trial in zip(moves, trials, strict=True):
            self._tried[move.model.behaviour] = score = self._score(trial) if trial else math.inf
            self._gains[move.change] = now - score
        near = sorted(
            (t for t in trials if t and self._score(t) < now + TRIAL_SLACK), key=self._score
        )
        if not near:
            return None
        finished = yield [Move(None, t.model, t.values) for t in near[:FINALISTS]], FULL_STEPS
        best = min((each for each in finished if each), key=self._score, default=fit)
        return best if self._score(best) < now - MIN_GAIN else None

    def _worth_trying(self, moves: Iterable[Move], fit: Fit[Model]) -> list[Move]:
        """A rule that works over the whole graph is slow, and is retried only if it came near."""
        return [
            move
            for move in moves
            if self._gains.get(move.change, 0) > NEAR
            or _n_on_graph(move.model) <= _n_on_graph(fit.model)
        ]

    def _sensible(self, moves: Iterable[Move], source: Fit[Model] | None = None) -> list[Move]:
        found: dict[Hashable, Move] = {}
        for move in moves:
            if move.model.is_well_formed and (
                not source or could_pay(move.model, source, self.subject)
            ):
                found.setdefault(move.model.behaviour, move)
        return list(found.values())

    def _score(self, fit: Fit[Model]) -> float:
        """Of a hundred parts that an animal does not have, one may well pass BIC by luck.

        A rule that uses the graph can mimic Q with a parameter less. It claims more of the animal,
        so it is charged that parameter too.
        """
        luck = self._margin * len(fit.model.terms)
        return fit.bic + luck + _n_on_graph(fit.model) * math.log(fit.n_routes)


def _n_on_graph(model: Model) -> int:
    return sum(learner.rule.sees_graph for learner in model.agent.learners)
