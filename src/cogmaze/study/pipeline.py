"""What `fit` and `search` share: from a set of fits to all the tables of a result."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cogmaze.data.subject import Dataset, Subject
from cogmaze.data.units import reward_unit
from cogmaze.errors import CogmazeError, listing
from cogmaze.inference.comparison import N_RESAMPLES
from cogmaze.inference.fitting import Fitter
from cogmaze.inference.groups import N_BOOTSTRAPS
from cogmaze.inference.intervals import find_intervals
from cogmaze.inference.jobs import Runner
from cogmaze.inference.objective import Objective
from cogmaze.models.catalogue import Catalogue
from cogmaze.models.glossary import tabulate_glossary
from cogmaze.models.model import Model
from cogmaze.study import tables as tabulate
from cogmaze.study.background import list_extras
from cogmaze.study.ceiling import Ceiling
from cogmaze.study.common import CommonModel, fit_common_models
from cogmaze.study.conditions import tabulate_conditions
from cogmaze.study.contest import Contest, contend
from cogmaze.study.contributions import weigh_parts
from cogmaze.study.folds import Folds
from cogmaze.study.free_runs import QUICK, USUAL
from cogmaze.study.group_priors import GroupPriors
from cogmaze.study.groups import read_design, tabulate_groups
from cogmaze.study.limits import check_sizes
from cogmaze.study.options import StudyOptions
from cogmaze.study.population import Evidence, population_table
from cogmaze.study.question import answer_question
from cogmaze.study.results import Renderer, Results
from cogmaze.study.subjects import analyse_subjects
from cogmaze.study.switches import find_switches
from cogmaze.study.validation import Validation
from cogmaze.tracking.heatmaps import position_density

logger = logging.getLogger("cogmaze")


MAX_NAMED, N_VALIDATED, N_HIERARCHICAL = 12, 4, 3
"""How many models are cross-validated or get group priors: if the user names them, and if not."""


class Proposal(NamedTuple):
    """What a command adds to the results of its own."""

    details: dict[str, Any]
    tables: dict[str, pd.DataFrame]


Propose = Callable[[Fitter[Model], Sequence[Subject]], Proposal]
"""Fits a command's candidates to some records."""


class Study:
    """Checks all that it can before any fitting starts, and then runs each stage in turn."""

    def __init__(
        self,
        data: Dataset,
        catalogue: Catalogue,
        options: StudyOptions,
        runner: Runner,
        candidates: Sequence[Model] = (),
        are_named: bool = False,
        may_gain_parts: bool = False,
    ) -> None:
        if not len(data):
            raise CogmazeError("These data have no subjects. Select one or more.")
        self.are_named, self.effort = are_named, QUICK if options.quick else USUAL
        self.may_gain_parts = may_gain_parts
        self.catalogue, self.options, self.runner = catalogue, options, runner
        self.code = options.code(data.task)
        self.fitter: Fitter[Model] = Fitter(runner, options.optimizer, options.seed)
        self.design = read_design(data, options.group, options.strata) if options.group else None
        self.data, self.training = data, list(data)
        if options.holdout is not None:
            parts = [_training_part(subject, data, options.holdout) for subject in data]
            # What is held out must have no say in the fit, even through the unit of reward.
            unit = reward_unit(data.task, parts)
            self.data = replace(data, subjects=tuple(subject.in_unit(unit) for subject in data))
            self.training = [part.in_unit(unit) for part in parts]
        self.whole = dict(zip(self.training, self.data, strict=True))
        self.profiled = [catalogue.model(name) for name in options.intervals if name != "all"]
        if candidates and (strangers := [m for m in self.profiled if m not in candidates]):
            raise CogmazeError(f"Intervals need a fit: add --model {strangers[0].name}.")
        check_sizes(candidates, self.training, options.hierarchical)
        simplest = catalogue.representations()[0]
        every_rule = (catalogue.build(simplest, rule) for rule in catalogue.rules)
        try_models(candidates or every_rule, self.training[0])
        if options.hierarchical and len(data) < 2:
            raise CogmazeError("Group priors need two subjects or more. Leave out --hierarchical.")
        self.folds = Folds(data.task, self.training, options.folds) if options.folds else None
        self.ceiling = Ceiling(catalogue, self.training) if options.ceiling else None

    def run(self, command: str, propose: Propose, render: Renderer) -> Results:
        options, proposal = self.options, propose(self.fitter, self.training)
        contests, common = self._select(self.fitter, self.training)
        tables = self._tabulate_fits(contests, next(iter(common), None)) | proposal.tables
        tables["parts"] = weigh_parts(self.fitter, {s: c.winner for s, c in contests.items()})
        tables |= find_switches(self.fitter, contests) if options.switch else {}
        priors: GroupPriors | None = None
        by_model: list[dict[Subject, Any]] = []
        if options.hierarchical:
            models = [each.model for each in common]
            priors = GroupPriors(self.fitter, models, list(contests), "Group priors")
        if self.folds:
            validation = self._validate(self.folds, contests, propose)
            if priors:
                validation.group_prior, by_model = priors.cross_validate(self.fitter, self.folds)
            tables |= validation.tabulate(tables["fits"], tables["baselines"])
        tables |= priors.tabulate(by_model) if priors else {}
        by_whole = {self.whole[subject]: contest for subject, contest in contests.items()}
        given = tables["fits"], tables["baselines"], options.window, self.effort, options.seed
        tables = analyse_subjects(self.runner, by_whole, *given) | tables
        tables |= answer_question(self.catalogue, by_whole)
        tables["position_density"] = position_density(self.data, options.window)
        tables |= self._compare_subjects(contests, next(iter(common), None), tables)
        tables["glossary"] = tabulate_glossary(self.catalogue.library, self.catalogue.all_columns)
        run = options.provenance(command, self.catalogue, self.data) | proposal.details
        run |= self._account(tables["findings"])
        return Results(
            self.data.task, run, tables, self.code, render, self.data, tuple(options.rules)
        )

    def _select(
        self, fitter: Fitter[Model], subjects: Sequence[Subject]
    ) -> tuple[dict[Subject, Contest], list[CommonModel]]:
        """Return each subject's contest, once its candidates are fitted, and any common models."""
        contests = {}
        for subject in subjects:
            if any(fit.bic < np.inf for fit in fitter.fits(subject)):
                contests[subject] = Contest(fitter.fits(subject))
            elif fitter.fits(subject):
                self.runner.failures.append(f"{subject.name}: every model's values diverge.")
        if not contests:
            raise CogmazeError(f"Nothing could be fitted. {listing(self.runner.failures, 3)}")
        if not self.options.quick:
            contend(fitter, self.catalogue, contests, self.may_gain_parts)
        count = int(self.design is not None or bool(self.options.vary))
        if self.options.hierarchical:
            count = MAX_NAMED if self.are_named else N_HIERARCHICAL
        order = list_extras(self.catalogue).parts if self.may_gain_parts else ()
        return contests, fit_common_models(fitter, contests, order, count) if count else []

    def _validate(
        self, folds: Folds, contests: dict[Subject, Contest], propose: Propose
    ) -> Validation:
        validation = Validation(folds, contests)
        validation.fit(self.fitter, MAX_NAMED if self.are_named else N_VALIDATED)
        if self.options.nested:
            winners = []
            for fold in folds.records:
                # A fitter of its own has seen no model that was picked with the held-out routes.
                fitter: Fitter[Model] = Fitter(
                    self.runner, self.options.optimizer, self.options.seed
                )
                propose(fitter, records := [fold[subject] for subject in contests])
                again, _ = self._select(fitter, records)
                winners.append({s: (c.winner.model, c.winner.values) for s, c in again.items()})
            validation.nested = folds.gather(winners)
        if self.ceiling:
            losses = self.ceiling.predict(self.runner, folds, self.options.seed)
            validation.network = {subject: losses[subject] for subject in contests}
        return validation

    def _compare_subjects(
        self,
        contests: dict[Subject, Contest],
        common: CommonModel | None,
        tables: dict[str, pd.DataFrame],
    ) -> dict[str, pd.DataFrame]:
        if len((evidence := Evidence(contests)).table) < 2:
            return {}
        pooled = evidence.select(self.options.seed)
        found = {"population": population_table(pooled)}
        if self.design is not None:
            known = common, tables, self.data.summary, self.options.seed
            found |= tabulate_groups(self.design, evidence, pooled, *known)
        return found

    def _account(self, findings: pd.DataFrame) -> dict[str, Any]:
        reasons = findings.query("not_simulated != ''").set_index("subject")["not_simulated"]
        return {
            "backgrounds_may_win": self.may_gain_parts,
            "counts": {
                "resamples": N_RESAMPLES,
                "runs": self.effort.winner,
                "bootstraps": N_BOOTSTRAPS,
            },
            "not_simulated": reasons.to_dict(),
            "failures": self.runner.failures,
        }

    def _tabulate_fits(
        self, contests: dict[Subject, Contest], common: CommonModel | None
    ) -> dict[str, pd.DataFrame]:
        shared = common.fits if common and self.options.vary else {}
        profiled = [
            (subject, fit)
            for subject, contest in contests.items()
            for fit in contest.listed
            if fit in (contest.winner, shared.get(subject.name))
            or fit.model in self.profiled
            or "all" in self.options.intervals
        ]
        listed = {subject: contest.listed for subject, contest in contests.items()}
        fits = tabulate.fits_table(listed, self.whole, self.options.seed)
        intervals = find_intervals(self.runner, profiled)
        varied = {s: shared[s.name] for s in contests if s.name in shared}
        return tabulate_conditions(self.fitter, varied, intervals) | {
            "fits": fits,
            "parameters": tabulate.parameters_table(listed, intervals),
            "baselines": tabulate.baselines_table(listed, self.whole),
            "families": tabulate.families_table(fits),
        }


def try_models(models: Iterable[Model], subject: Subject) -> None:
    """Try each rule and view now, so that a mistake is reported once rather than by every job."""
    seen: set[object] = set()
    for model in models:
        used = {*(learner.rule for learner in model.agent.learners), *model.agent.views}
        if used <= seen:
            continue
        seen |= used
        objective = Objective(model.likelihood(subject))
        objective(objective.point({})[None])
        if objective.free and not objective.identifiable().free and subject.reward.any():
            logger.warning(
                f"No parameter of {model.name} affects the likelihood of {subject.name}: "
                "its values never come to differ between options."
            )


def _training_part(subject: Subject, data: Dataset, holdout: float) -> Subject:
    n_sessions = len(subject.sessions)
    part = subject.first_sessions(math.ceil(round((1 - holdout) * n_sessions, 9)), data.task)
    if part.n_scored == subject.n_scored or not part.has_choices(data.task):
        lack = "predict" if part.n_scored == subject.n_scored else "fit"
        raise CogmazeError(
            f'Holding out {holdout:.0%} of the {n_sessions} session(s) of "{subject.name}" leaves '
            f"no session to {lack}. Change the share, or leave that subject out."
        )
    return part
