"""The main path of `fit` and `search`: from records to all the tables of a result."""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cogmaze.analysis.designs import find_baselines, read_design
from cogmaze.data.pooling import pool
from cogmaze.data.subject import Dataset, Subject
from cogmaze.data.units import reward_unit
from cogmaze.errors import CogmazeError
from cogmaze.inference.comparison import N_RESAMPLES
from cogmaze.inference.fitting import Fitter, Request
from cogmaze.inference.intervals import Intervals, find_intervals
from cogmaze.inference.jobs import Runner
from cogmaze.inference.objective import Objective
from cogmaze.inference.permutation import N_BOOTSTRAPS
from cogmaze.models.catalogue import Catalogue
from cogmaze.models.glossary import tabulate_glossary
from cogmaze.models.model import Model
from cogmaze.study.ceiling import Ceiling
from cogmaze.study.claims.free_runs import QUICK, USUAL
from cogmaze.study.claims.widening import span
from cogmaze.study.cohort.common import CommonModel, fit_common_models
from cogmaze.study.cohort.conditions import check_levels_are_fitted, tabulate_conditions
from cogmaze.study.cohort.group_priors import GroupPriors
from cogmaze.study.cohort.groups import Cohort, Groups
from cogmaze.study.cohort.population import Evidence, population_table
from cogmaze.study.contributions import weigh_parts
from cogmaze.study.folds import Folds
from cogmaze.study.inquiry import Inquiry, inquire_into_all
from cogmaze.study.limits import check_sizes
from cogmaze.study.options import StudyOptions, without_shares
from cogmaze.study.pooled import for_each, share_out, sum_up_findings
from cogmaze.study.results import tables as tabulate
from cogmaze.study.results.outcomes import Renderer, Results
from cogmaze.study.scope import Scope, without_rewards
from cogmaze.study.states.stage import States
from cogmaze.study.subjects import analyse_subjects
from cogmaze.study.switches import find_switches
from cogmaze.study.tracks import tabulate_tracks
from cogmaze.study.trials import judge_trials, tabulate_trials
from cogmaze.study.validation import Validation
from cogmaze.tracking.heatmaps import position_density

logger = logging.getLogger("cogmaze")

MAX_NAMED, N_VALIDATED, N_HIERARCHICAL = 12, 4, 3
"""How many models are cross-validated or get group priors: if the user names them, and if not."""

Inquiries = dict[Subject, Inquiry]
Tables = dict[str, pd.DataFrame]


class Study:
    """Checks all that it can before any fitting starts. `run` then takes each stage in turn."""

    def __init__(
        self,
        data: Dataset,
        catalogue: Catalogue,
        scope: Scope,
        options: StudyOptions,
        runner: Runner,
    ) -> None:
        if not len(data):
            raise CogmazeError("These data have no subjects. Select one or more.")
        is_paid = any(subject.reward.any() for subject in data)
        self.scope = scope if is_paid else without_rewards(scope)
        self.catalogue, self.options, self.runner = catalogue, options, runner
        self.code, self.effort = options.code(data.task), QUICK if options.quick else USUAL
        self.fitter: Fitter[Model] = Fitter(runner, options.optimizer, options.seed)
        variations = [each.variation for each in catalogue.settings if each.variation]
        baselines = find_baselines(data, options.group, variations, options.baseline)
        self.cohort = Cohort(self.fitter, catalogue, baselines)
        columns = options.group, options.covariate, options.strata
        self.design = read_design(data, *columns, baselines) if any(columns) else None
        self.data, self.training = _hold_out(data, options.holdout)
        self.whole = dict(zip(self.training, self.data, strict=True))
        self.states = States(catalogue, options, self.whole, baselines)
        if options.pooled:
            self.training = [pool(self.training)]
            self.whole = {self.training[0]: self.training[0]}
        candidates = self.scope.space.candidates
        self.profiled = [catalogue.model(name) for name in options.intervals if name != "all"]
        strangers = [model for model in self.profiled if model not in candidates]
        if strangers and self.scope.space.is_closed:
            raise CogmazeError(f"Intervals need a fit: add --model {strangers[0].name}.")
        check_sizes(candidates, self.training, options.hierarchical)
        check_levels_are_fitted(without_shares(catalogue), self.whole)
        try_models(candidates, self.training[0])
        if options.hierarchical and len(data) < 2:
            raise CogmazeError("Group priors need two subjects or more. Leave out --hierarchical.")
        self.folds = Folds(data.task, self.training, options.folds) if options.folds else None
        self.ceiling = Ceiling(catalogue, self.training) if options.ceiling else None

    def run(self, command: str, render: Renderer) -> Results:
        """Search each subject and judge its claims; check the winners; compare the subjects."""
        inquiries = inquire_into_all(self.fitter, self.catalogue, self.scope, self.training)
        common = self._fit_common_models(inquiries)
        tables = self._tabulate_fits(inquiries, common)
        priors = self._fit_priors(inquiries, common)
        tables |= self._predict(inquiries, priors, tables)
        if self.options.switch:
            tables |= find_switches(self.fitter, inquiries)
        tables = self._check_each_subject(inquiries, tables) | tables
        if self.states.is_on:
            tables |= self.states.follow(self.runner, inquiries, tables)
        tables |= self._compare_subjects(inquiries, common[0] if common else None, priors)
        if self.data.task.assay:
            tables |= self._tabulate_assay(tables.get("subject_groups"))
        else:
            tables["position_density"] = position_density(self.data, self.options.window)
        tables["glossary"] = tabulate_glossary(self.catalogue.library, self.catalogue.all_columns)
        run = self._record(command, inquiries, tables.get("members", tables["findings"]))
        rules = tuple(self.options.rules)
        return Results(self.data.task, run, tables, self.code, render, self.data, rules)

    def _fit_common_models(self, inquiries: Inquiries) -> list[CommonModel]:
        """Fit the models that all subjects share: a few for group priors, or one to compare in."""
        compares_groups = self.design is not None and not self.options.pooled
        if self.options.hierarchical:
            count = MAX_NAMED if self.scope.name == "named" else N_HIERARCHICAL
        elif compares_groups or self.options.varies_parameters:
            count = 1
        else:
            return []
        return fit_common_models(self.fitter, inquiries, self.scope.space, count)

    def _tabulate_fits(self, inquiries: Inquiries, common: Sequence[CommonModel]) -> Tables:
        asked = [Request(subject, model) for subject in inquiries for model in self.profiled]
        self.fitter.fit("Fitting", asked)
        for subject, inquiry in inquiries.items():
            for fit in self.fitter.fits(subject, self.profiled):
                inquiry.include(fit)
        varied = common[0].fits if common and self.options.varies_parameters else {}
        intervals = self._find_intervals(inquiries, varied)
        listed = {subject: inquiry.listed for subject, inquiry in inquiries.items()}
        return tabulate_conditions(self.cohort, varied, intervals) | {
            "claims": tabulate.claims_table(inquiries),
            "fits": tabulate.fits_table(inquiries, self.whole, self.options.seed),
            "parameters": tabulate.parameters_table(listed, intervals),
            "baselines": tabulate.baselines_table(inquiries, self.whole),
            "parts": weigh_parts(self.fitter, {s: i.winner for s, i in inquiries.items()}),
        }

    def _find_intervals(self, inquiries: Inquiries, varied: dict[Subject, Any]) -> Intervals:
        wanted = [
            (subject, fit)
            for subject, inquiry in inquiries.items()
            for fit in dict.fromkeys(filter(None, [*inquiry.listed, inquiry.wider]))
            if fit in (inquiry.winner, inquiry.wider, varied.get(subject))
            or fit.model in self.profiled
            or ("all" in self.options.intervals and fit.model in inquiry.candidates)
        ]
        intervals = find_intervals(self.runner, wanted)
        for inquiry in inquiries.values():
            if inquiry.winner in intervals and inquiry.wider in intervals:
                intervals[inquiry.winner] = span(
                    intervals[inquiry.winner], intervals[inquiry.wider]
                )
        return intervals

    def _fit_priors(
        self, inquiries: Inquiries, common: Sequence[CommonModel]
    ) -> GroupPriors | None:
        if not self.options.hierarchical:
            return None
        models = [each.model for each in common]
        return GroupPriors(self.fitter, models, list(inquiries), "Group priors")

    def _predict(self, inquiries: Inquiries, priors: GroupPriors | None, tables: Tables) -> Tables:
        """Return the tables of group priors and of cross-validation, where those were asked for."""
        by_model, found = list[Any](), {}
        if self.folds:
            validation = self._validate(self.folds, inquiries)
            if priors:
                validation.group_prior, by_model = priors.cross_validate(self.fitter, self.folds)
            found = validation.tabulate(tables["fits"], tables["baselines"])
        return found | (priors.tabulate(by_model) if priors else {})

    def _validate(self, folds: Folds, inquiries: Inquiries) -> Validation:
        validation = Validation(folds, inquiries)
        validation.fit(self.fitter, MAX_NAMED if self.scope.name == "named" else N_VALIDATED)
        if self.options.nested:
            winners, scope = [], replace(self.scope, background=None)
            if self.scope.background:
                scope = replace(scope, question=None, judges_reward=False)
            for fold in folds.records:
                records = [fold[subject] for subject in inquiries]
                again = inquire_into_all(self.fitter, self.catalogue, scope, records)
                winners.append({s: (i.winner.model, i.winner.values) for s, i in again.items()})
            validation.nested = folds.gather(winners)
        if self.ceiling:
            losses = self.ceiling.predict(self.runner, folds, self.options.seed)
            validation.network = {subject: losses[subject] for subject in inquiries}
        return validation

    def _check_each_subject(self, inquiries: Inquiries, tables: Tables) -> Tables:
        by_whole = {self.whole[subject]: inquiry for subject, inquiry in inquiries.items()}
        how = self.scope.question, self.options.window, self.effort, self.options.seed
        fits, baselines = tables["fits"], tables["baselines"]
        if not self.options.pooled:
            return analyse_subjects(self.runner, by_whole, fits, baselines, *how)
        ((record, inquiry),) = by_whole.items()
        fits, baselines = for_each(fits, record), for_each(baselines, record)
        found = analyse_subjects(self.runner, share_out(record, inquiry), fits, baselines, *how)
        return found | sum_up_findings(found["findings"])

    def _compare_subjects(
        self, inquiries: Inquiries, common: CommonModel | None, priors: GroupPriors | None
    ) -> Tables:
        if self.options.pooled and self.design is not None:
            groups = Groups(self.cohort, self.design, self.data.subjects)
            return groups.compare(None, None, self.states.measures(list(groups.records.values())))
        if len(inquiries) < 2:
            return {}
        evidence = Evidence(inquiries)
        found = {"population": population_table(evidence.select(self.options.seed))}
        if self.design is not None:
            design = self.design.take(np.array([each in inquiries for each in self.training]))
            groups = Groups(self.cohort, design, list(inquiries))
            found["group_frequencies"] = evidence.by_group(groups.labels, self.options.seed)
            shares = self.states.measures(list(groups.records.values()))
            found |= groups.compare(common, priors, [*groups.families(evidence), *shares])
        return found

    def _tabulate_assay(self, groups: pd.DataFrame | None) -> Tables:
        task, courses = self.data.task, self.states.courses
        trials = tabulate_trials(self.data.subjects, courses)
        tables = {"trials": trials, "trial_tests": judge_trials(task, trials, groups)}
        return tables | ({"tracks": tabulate_tracks(self.data, courses)} if task.arena else {})

    def _record(self, command: str, inquiries: Inquiries, findings: pd.DataFrame) -> dict[str, Any]:
        """Return the contents of `run.json`."""
        reasons = findings.query("not_simulated != ''").set_index("subject")["not_simulated"]
        spent = {subject.name: inquiry.spent for subject, inquiry in inquiries.items()}
        counts = {"resamples": N_RESAMPLES, "runs": self.effort.winner, "bootstraps": N_BOOTSTRAPS}
        return self.options.provenance(command, self.catalogue, self.data) | {
            "models": [model.name for model in self.scope.space.candidates],
            "search": self.scope.record | {"spent": spent},
            **({"states": self.states.record} if self.states.is_on else {}),
            "counts": counts,
            "not_simulated": reasons.to_dict(),
            "failures": self.runner.failures,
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


def _hold_out(data: Dataset, share: float | None) -> tuple[Dataset, list[Subject]]:
    """Return the whole records, and the part of each that is fitted."""
    if share is None:
        return data, list(data)
    parts = [_training_part(subject, data, share) for subject in data]
    # What is held out must have no say in the fit, even through the unit of reward.
    unit = reward_unit(data.task, parts)
    whole = replace(data, subjects=tuple(subject.in_unit(unit) for subject in data))
    return whole, [part.in_unit(unit) for part in parts]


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
