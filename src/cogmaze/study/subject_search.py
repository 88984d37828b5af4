"""Searching each subject's models and judging its claims, as one job for each subject."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product, starmap
from typing import Any

import numpy as np

from cogmaze.data.subject import Subject
from cogmaze.errors import CogmazeError, listing
from cogmaze.inference.fitting import Fit, Fitter, Request, split_by_session
from cogmaze.inference.jobs import Job
from cogmaze.models.catalogue import Catalogue
from cogmaze.models.model import Model
from cogmaze.study.claims.claims import REWARD, Claim, model_claims, reward_claim
from cogmaze.study.claims.judging import best_by_bic, judge, search_sides
from cogmaze.study.claims.verdicts import YES
from cogmaze.study.claims.weighing import Weighing
from cogmaze.study.claims.widening import widen
from cogmaze.study.scope import BRIEF, Scope
from cogmaze.study.search.climbing import ALL_MODELS, Climber
from cogmaze.study.search.pool import Entry, Pool
from cogmaze.study.search.space import Space

MOST_PROBABLE = 8
"""How many probable models are kept."""
LEAST_PROBABILITY = 0.05
"""The least probability of one of those, as a share of the best one's."""
MOST_LISTED = 20
"""Of the hundreds of fits that a search makes, the results keep up to this many leading ones."""
MOST_BEHIND = 12
"""How far one of those may be behind the best, in score."""
ROUTES_PER_PROCESS = 2_000
"""Searching this many routes takes two or three times as long as starting a process."""


@dataclass
class SubjectResult:
    """What the search found for one subject.

    Attributes
    ----------
    scores
        The fits that the results list, each with its score.
    winner
        The most probable model or, in a narrowed search, the one with the lowest score.
    claims
        Its rows of the table of claims.
    candidates
        For each candidate, its best fit: bare, or with the winner's habits and biases.
    null
        The best reward-blind model, if that was sought.
    wider
        The winner with the parts that it may have missed, for its intervals.
    probable
        The models that carry the posterior's weight, unless the search was narrowed.
    """

    scores: dict[Fit[Model], float]
    winner: Fit[Model]
    claims: list[dict[str, Any]]
    candidates: dict[Model, Fit[Model]]
    null: Fit[Model] | None
    wider: Fit[Model] | None
    spent: dict[str, Any]
    probable: list[dict[str, Any]]

    @property
    def listed(self) -> list[Fit[Model]]:
        return list(self.scores)

    @property
    def verdicts(self) -> dict[str, str]:
        return {row["claim"]: row["verdict"] for row in self.claims}

    def include(self, fit: Fit[Model]) -> Fit[Model]:
        """List a fit that was made later, unless its model is listed. Return the one that is."""
        known = next((each for each in self.scores if each.model == fit.model), fit)
        self.scores.setdefault(known, math.inf)
        return known


SubjectResults = dict[Subject, SubjectResult]


def search_subjects(
    fitter: Fitter[Model],
    catalogue: Catalogue,
    scope: Scope,
    subjects: Sequence[Subject],
    rewards: Mapping[Subject, dict[str, Any]] | None = None,
) -> SubjectResults:
    """Fit the candidates to every subject, and search on from there.

    `rewards` has each subject's claim `reward`, where a test of the task's own has judged it.
    """
    candidates = scope.space.candidates
    fitter.fit("Fitting", starmap(Request, product(subjects, candidates)))
    jobs = {}
    for subject in subjects:
        fits = {fit.model: fit for fit in fitter.fits(subject, candidates)}
        if any(fit.bic < math.inf for fit in fits.values()):
            outcomes = tuple(fits[model].outcome if model in fits else None for model in candidates)
            arguments = (subject, scope, outcomes, fitter.seed, (rewards or {}).get(subject))
            jobs[subject] = Job(f"{subject.name}, searching", search_subject, arguments)
        elif fits:
            fitter.runner.failures.append(f"{subject.name}: every model's values diverge.")

    # A search spends much of its time in Python, where threads would wait for each other.
    n_routes = sum(subject.n_routes for subject in jobs)
    n_processes = 0 if scope.space.is_closed else n_routes // ROUTES_PER_PROCESS
    answers = fitter.runner.run_in_processes("Searching", list(jobs.values()), n_processes)

    # A job gives its models by name. Many subjects have the same ones, so each is built once.
    named = {model.name: model for model in candidates}
    model_of = cache(lambda name: named.get(name) or catalogue.model(name))
    results = {}
    for subject, answer in zip(jobs, answers, strict=True):
        if answer:
            results[subject] = _from_json(answer, model_of, named)
    if not results:
        raise CogmazeError(f"Nothing could be fitted. {listing(fitter.runner.failures, 3)}")
    return results


def search_subject(
    subject: Subject,
    scope: Scope,
    outcomes: Sequence[Any],
    seed: int,
    reward: dict[str, Any] | None,
) -> dict[str, Any]:
    """Search one subject's models and test its claims, given the outcome of each candidate."""
    fits = zip(scope.space.candidates, outcomes, strict=True)
    bare = [Fit(model, **outcome) for model, outcome in fits if outcome]
    is_blind = scope.name == "all" and not subject.reward.any()
    if reward:
        # A pull to the goal would otherwise stand in for any way of searching that the models lack.
        is_blind = reward["verdict"] != YES
        scope = replace(scope, judges_reward=False)
    pool = Pool(subject, scope.space.blinded if is_blind else scope.space, bare, seed)
    climber = Climber(pool)
    claims = [] if scope.is_narrowed else list_claims(scope, pool.space)

    # Each budget takes the same search further. Fitting the candidates with the leader's habits and
    # biases may find a better model, from which the search then goes on.
    for budget in scope.budgets:
        search_sides(climber, claims, budget)
        shared = climber.share_background(_leader(pool))
        searched = search_sides(climber, claims, budget)
    spent = {"fits": pool.n_fits, "cut_short": climber.is_out_of_budget}

    if scope.is_narrowed:
        weighing = None
        winner = _leader(pool)
    else:
        weighing = Weighing(pool, claims)
        # The weighing has the posterior's mode, but a winner is reported at its maximum likelihood.
        most_probable = pool.fit(weighing.most_probable())
        winner = pool.polish(pool.finish(most_probable))
    if scope.background:
        # A narrowed search is judged in a second pool, where models may have habits and biases.
        climber = Climber(Pool(subject, scope.background, [entry.fit for entry in pool], seed))
        claims = _asked(scope, climber.pool.space)
        searched = search_sides(climber, claims, BRIEF)
        weighing = Weighing(climber.pool, claims) if claims else None

    rows = [reward] if reward else []
    if weighing:
        rows += judge(weighing, claims, searched)
    null = _find_null(climber.pool, claims)
    is_widened = scope.judges_reward and not (winner.fit.model.paper or scope.only_claim)
    wider = widen(climber, winner) if is_widened else None
    # A climb that was given up has no true maximum to report.
    finished = [entry for entry in pool if entry.is_polished or not entry.fit.headroom]
    if not scope.is_narrowed:
        finished = _keep_weighty(finished, rows)
    return _as_json(pool, bare, finished, winner, shared, null, wider) | {
        "claims": rows,
        "probable": _list_probable(weighing) if weighing and not scope.is_narrowed else [],
        "spent": spent,
    }


def list_claims(scope: Scope, space: Space) -> list[Claim]:
    """Return the claims that a search makes, if it was not narrowed."""
    claims = [*_asked(scope, space), *model_claims(space)]
    return [claim for claim in claims if scope.only_claim in (None, claim.name)]


def _asked(scope: Scope, space: Space) -> list[Claim]:
    """Return the claims that even a narrowed search makes: the task's question, and `reward`."""
    claims = scope.question.claims(space) if scope.question else []
    return [*claims, reward_claim(space)] if scope.judges_reward else claims


def _leader(pool: Pool) -> Entry:
    leader = pool.best(ALL_MODELS)
    assert leader
    return pool.finish(leader)


def _find_null(pool: Pool, claims: Sequence[Claim]) -> Fit[Model] | None:
    """Return the best reward-blind model, if the claim `reward` was judged."""
    for claim in claims:
        if claim.name == REWARD:
            best = best_by_bic(pool, claim.denies)
            return best.fit if best else None
    return None


def _list_probable(weighing: Weighing) -> list[dict[str, Any]]:
    """Return the models that carry weight, the most probable first, each with its mode."""
    probabilities = weighing.probabilities
    rows = []
    for i in np.argsort(-probabilities, kind="stable")[:MOST_PROBABLE]:
        if probabilities[i] < LEAST_PROBABILITY * probabilities.max():
            break
        weighed = weighing.models[i]
        row = {
            "model": weighed.posterior.model.name,
            "probability": float(probabilities[i]),
            "bias_spread": weighed.spread,
            "log_evidence": weighed.posterior.log_evidence,
            "values": weighed.posterior.values,
        }
        rows.append(row)
    return rows


def _keep_weighty(entries: list[Entry], claims: list[dict[str, Any]]) -> list[Entry]:
    """Return the leading fits, and the best on each side of each claim, in their own order."""
    leading = sorted(entries, key=lambda entry: entry.score)[:MOST_LISTED]
    kept = {entry for entry in leading if entry.score < leading[0].score + MOST_BEHIND}
    named = {row.get(side) for row in claims for side in ("model_for", "model_against")}
    return [entry for entry in entries if entry in kept or entry.fit.model.name in named]


def _as_json(
    pool: Pool,
    bare: Sequence[Fit[Model]],
    finished: Sequence[Entry],
    winner: Entry,
    shared: Mapping[Model, Entry],
    null: Fit[Model] | None,
    wider: Fit[Model] | None,
) -> dict[str, Any]:
    """Return a search's outcome with its models by name, as a job must."""
    fits = {fit.model.name: fit for fit in (wider, null) if fit}
    scores = {}
    for fit in bare:
        fits[fit.model.name] = fit
        scores[fit.model.name] = pool.score(fit)
    for entry in (*shared.values(), *finished, winner):
        fits[entry.fit.model.name] = entry.fit
        scores[entry.fit.model.name] = entry.score
    return {
        "fits": {name: split_by_session(fit, pool.subject).outcome for name, fit in fits.items()},
        "scores": scores,
        "winner": winner.fit.model.name,
        "shared": {model.name: entry.fit.model.name for model, entry in shared.items()},
        "null": null.model.name if null else None,
        "wider": wider.model.name if wider else None,
    }


def _from_json(
    answer: dict[str, Any], model_of: Callable[[str], Model], candidates: Mapping[str, Model]
) -> SubjectResult:
    """Undo `_as_json`."""
    fits = {name: Fit(model_of(name), **outcome) for name, outcome in answer["fits"].items()}
    best_of_candidates = {}
    for name, model in candidates.items():
        if name in fits:
            with_background = fits[answer["shared"].get(name, name)]
            best_of_candidates[model] = min(fits[name], with_background, key=lambda fit: fit.bic)
    return SubjectResult(
        scores={fits[name]: score for name, score in answer["scores"].items()},
        winner=fits[answer["winner"]],
        claims=answer["claims"],
        candidates=best_of_candidates,
        null=fits.get(answer["null"]),
        wider=fits.get(answer["wider"]),
        spent=answer["spent"],
        probable=answer["probable"],
    )
