"""Giving each subject's candidates a background and a null to contend with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cogmaze.data.subject import Subject
from cogmaze.inference.fitting import Fit, Fitter, lowest_bic, ranked
from cogmaze.inference.jobs import Job
from cogmaze.models.catalogue import Catalogue
from cogmaze.models.model import Model, distinct
from cogmaze.models.parts import NO_RULE, Learner
from cogmaze.study.background import Extras, list_extras
from cogmaze.study.selection import choose_models
from cogmaze.study.selector import assemble
from cogmaze.task.representation import state_view

MAX_CORES = 24
SHORTLISTED_MAPS = 6


@dataclass
class Contest:
    """One subject's fits.

    Attributes
    ----------
    listed
        Those that the results list, of which the best is the winner.
    aside
        Those made only to judge the winner: rivals with a background of their own and, where the
        user has said which models may win, all that have one.
    cores
        For a model with parts that were chosen for this subject, the candidate without them.
    null
        The best reward-blind model, if that was sought.
    reward
        How the best learner stands against the best reward-blind model, if that was tried.
    """

    listed: list[Fit[Model]]
    aside: list[Fit[Model]] = field(default_factory=list)
    cores: dict[Model, Model] = field(default_factory=dict)
    null: Fit[Model] | None = None
    reward: dict[str, Any] | None = None

    @property
    def winner(self) -> Fit[Model]:
        return lowest_bic(self.listed)

    @property
    def every(self) -> list[Fit[Model]]:
        return self.listed + self.aside

    def core(self, fit: Fit[Model]) -> Model:
        return self.cores.get(fit.model, fit.model)


def contend(
    fitter: Fitter[Model], catalogue: Catalogue, contests: Mapping[Subject, Contest], may_win: bool
) -> None:
    """Add each subject's best models with a background, and its null, to its contest."""
    unfixed = replace(catalogue, paper=False)
    extras, view = list_extras(unfixed), unfixed.state_view(1)
    jobs, cores = [], []
    for subject, contest in contests.items():
        candidates = {replace(f.model, paper=False): f.outcome for f in shortlist(contest.listed)}
        maps = [*(model.representation for model in candidates), *unfixed.representations()]
        nulls = (unfixed.build(replace(each, view=view), NO_RULE) for each in maps)
        cores.append(tuple(distinct([*candidates, *nulls, *map(_blinded, candidates)])))
        outcomes = {fit.model: fit.outcome for fit in contest.listed} | candidates
        known = tuple(map(outcomes.get, cores[-1]))
        arguments = subject, cores[-1], known, extras, fitter.seed, catalogue.paper
        jobs.append(Job(f"{subject.name}, choosing a background", choose_models, arguments))
    done: list[Any] = fitter.runner.run("Choosing backgrounds", jobs)
    for (subject, contest), own, found in zip(contests.items(), cores, done, strict=True):
        if found:
            for fit in _take_in(contest, own, extras, found, may_win):
                fitter.keep(subject, fit)


def _take_in(
    contest: Contest, cores: Sequence[Model], extras: Extras, found: dict[str, Any], may_win: bool
) -> list[Fit[Model]]:
    """Add to a contest what `choose_models` found. Return the fits that are new to it."""
    known = {fit.model for fit in contest.listed}

    def rebuild(core: int, chosen: list[int], outcome: dict[str, Any]) -> Fit[Model]:
        fit = Fit(assemble(cores[core], extras, chosen), **outcome)
        if fit.model not in known:
            contest.cores[fit.model] = cores[core]
        return fit

    listed, aside = (
        [fit for entry in found[name] if (fit := rebuild(*entry)).model not in known]
        for name in ("listed", "aside")
    )
    contest.null, contest.reward = rebuild(*found["null"]), found["reward"]
    if may_win:
        # A rule that can do nothing ties with the bare map, which is the plainer name for it.
        idle = [cores[core] for core in found["idle"]]
        contest.listed = sorted(contest.listed + listed, key=lambda fit: fit.model in idle)
    contest.aside += aside if may_win else listed + aside
    return listed + aside


def _blinded(model: Model) -> Model:
    """Return a candidate's reward-blind parts alone, so that the null is as free as it is."""
    blind = tuple(term for term in model.terms if not term.sees_rewards)
    inherits = any(isinstance(term, Learner) and not term.features for term in blind)
    view = model.representation.view if inherits else state_view(model.task)
    representation = replace(model.representation, view=view)
    return replace(model, representation=representation, rule=NO_RULE, terms=blind)


def shortlist(fits: Sequence[Fit[Model]]) -> list[Fit[Model]]:
    """Return all of a few fits; of many, each rule's best on each of the best representations."""
    fits = [fit for fit in fits if fit.bic < float("inf")]
    if len(fits) <= MAX_CORES:
        return fits
    fits = ranked(fits)
    leading = list(dict.fromkeys(fit.model.representation for fit in fits))[:SHORTLISTED_MAPS]
    chosen: dict[object, Fit[Model]] = {}
    for fit in fits:
        if fit.model.representation in leading:
            chosen.setdefault((fit.model.representation, fit.model.rule), fit)
    return list(chosen.values())
