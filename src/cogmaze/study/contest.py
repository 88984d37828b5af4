"""Giving each subject's candidates a background and a null to contend with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cogmaze.data.subject import Subject
from cogmaze.inference.fitting import Fit, Fitter
from cogmaze.inference.jobs import Job
from cogmaze.models.catalogue import Catalogue
from cogmaze.models.model import Model, distinct
from cogmaze.models.parts import NO_RULE
from cogmaze.study.background import list_extras
from cogmaze.study.selection import choose_models
from cogmaze.study.stepwise import assemble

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
    reward
        How the best learner stands against the best reward-blind model, if that was tried.
    """

    listed: list[Fit[Model]]
    aside: list[Fit[Model]] = field(default_factory=list)
    cores: dict[Model, Model] = field(default_factory=dict)
    reward: dict[str, Any] | None = None

    @property
    def winner(self) -> Fit[Model]:
        return min(self.listed, key=lambda fit: fit.bic)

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
        candidates = [replace(fit.model, paper=False) for fit in _shortlist(contest.listed)]
        maps = [*(model.representation for model in candidates), *unfixed.representations()]
        nulls = (unfixed.build(replace(each, view=view), NO_RULE) for each in maps)
        cores.append(tuple(distinct([*candidates, *nulls])))
        outcomes = {fit.model: fit.outcome for fit in contest.listed}
        arguments = subject, cores[-1], tuple(map(outcomes.get, cores[-1])), extras, fitter.seed
        jobs.append(Job(f"{subject.name}, choosing a background", choose_models, arguments))
    done: list[Any] = fitter.runner.run("Choosing backgrounds", jobs)
    for (subject, contest), own, found in zip(contests.items(), cores, done, strict=True):
        if not found:
            continue
        known, contest.reward = {fit.model for fit in contest.listed}, found["reward"]
        for name, kept in (
            ("listed", contest.listed if may_win else contest.aside),
            ("aside", contest.aside),
        ):
            for core, chosen, outcome in found[name]:
                if (fit := Fit(assemble(own[core], extras, chosen), **outcome)).model not in known:
                    kept.append(fit)
                    contest.cores[fit.model] = own[core]
                    fitter.keep(subject, fit)
        if may_win:
            # A rule that can do nothing ties with the bare map, which is the plainer name for it.
            idle = [own[core] for core in found["idle"]]
            contest.listed.sort(key=lambda fit: fit.model in idle)


def _shortlist(fits: Sequence[Fit[Model]]) -> list[Fit[Model]]:
    """Return all of a few fits; of many, each rule's best on each of the best representations."""
    fits = [fit for fit in fits if fit.bic < float("inf")]
    if len(fits) <= MAX_CORES:
        return fits
    ranked = sorted(fits, key=lambda fit: fit.bic)
    leading = list(dict.fromkeys(fit.model.representation for fit in ranked))[:SHORTLISTED_MAPS]
    chosen: dict[object, Fit[Model]] = {}
    for fit in ranked:
        if fit.model.representation in leading:
            chosen.setdefault((fit.model.representation, fit.model.rule), fit)
    return list(chosen.values())
