"""What `fit` and `search` share: from a set of fits to all the tables of a result."""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cogmaze.analysis.predictive import N_RUNS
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
from cogmaze.models.model import Model
from cogmaze.study import tables as tabulate
from cogmaze.study.background import list_extras
from cogmaze.study.contest import Contest, contend
from cogmaze.study.groups import fit_common_model, read_design, tabulate_groups
from cogmaze.study.options import StudyOptions
from cogmaze.study.population import Evidence, population_table
from cogmaze.study.question import answer_question
from cogmaze.study.results import Renderer, Results
from cogmaze.study.subjects import analyse_subjects
from cogmaze.study.tables import Fits
from cogmaze.tracking.heatmaps import position_density

logger = logging.getLogger("cogmaze")


class Study:
    """Checks all that it can before any fitting starts, and concludes once it is over."""

    def __init__(
        self,
        data: Dataset,
        catalogue: Catalogue,
        options: StudyOptions,
        runner: Runner,
        candidates: Sequence[Model] = (),
    ) -> None:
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
        simplest = catalogue.representations()[0]
        every_rule = (catalogue.build(simplest, rule) for rule in catalogue.rules)
        try_models(candidates or every_rule, self.training[0])

    def fits(self) -> Fits:
        """Return all that has been fitted, for the subjects that some model can account for."""
        fits = {subject: self.fitter.fits(subject) for subject in self.training}
        return {s: found for s, found in fits.items() if any(f.bic < np.inf for f in found)}

    def conclude(
        self,
        command: str,
        details: dict[str, Any],
        render: Renderer,
        is_open: bool,
        **extra: pd.DataFrame,
    ) -> Results:
        """Make every table. If the contest `is_open`, models with parts chosen here may win."""
        options, contests = self.options, self._open_contests()
        if not options.quick:
            contend(self.fitter, self.catalogue, contests, is_open)
        common = None
        if self.design is not None:
            order = list_extras(self.catalogue).parts if is_open else ()
            common = fit_common_model(self.fitter, contests, self.design, order)
        tables = self._tabulate_fits(contests) | extra
        by_whole = {self.whole[subject]: contest for subject, contest in contests.items()}
        given = tables["fits"], tables["baselines"], options.window, options.seed
        tables = analyse_subjects(self.runner, by_whole, *given) | tables
        tables |= answer_question(self.catalogue, by_whole)
        tables["position_density"] = position_density(self.data, options.window)
        if len((evidence := Evidence(contests)).table) > 1:
            pooled = evidence.select(options.seed)
            tables["population"] = population_table(pooled)
            if self.design is not None:
                known = tables["behaviour"], self.data.summary, options.seed
                tables |= tabulate_groups(self.design, evidence, pooled, common, *known)
        reasons = (
            tables["findings"].query("not_simulated != ''").set_index("subject")["not_simulated"]
        )
        run = options.provenance(command, self.catalogue, self.data) | details
        counts = {"resamples": N_RESAMPLES, "runs": N_RUNS, "bootstraps": N_BOOTSTRAPS}
        run |= {"backgrounds_may_win": is_open, "counts": counts}
        run |= {"not_simulated": reasons.to_dict(), "failures": self.runner.failures}
        return Results(
            self.data.task, run, tables, self.code, render, self.data, tuple(options.rules)
        )

    def _open_contests(self) -> dict[Subject, Contest]:
        fits = self.fits()
        for subject in self.training:
            if subject not in fits and self.fitter.fits(subject):
                self.runner.failures.append(f"{subject.name}: every model's values diverge.")
        if not fits:
            raise CogmazeError(f"Nothing could be fitted. {listing(self.runner.failures, 3)}")
        return {subject: Contest(found) for subject, found in fits.items()}

    def _tabulate_fits(self, contests: dict[Subject, Contest]) -> dict[str, pd.DataFrame]:
        profiled = [
            (subject, fit)
            for subject, contest in contests.items()
            for fit in contest.listed
            if fit is contest.winner
            or fit.model in self.profiled
            or "all" in self.options.intervals
        ]
        listed = {subject: contest.listed for subject, contest in contests.items()}
        fits = tabulate.fits_table(listed, self.whole, self.options.seed)
        return {
            "fits": fits,
            "parameters": tabulate.parameters_table(listed, find_intervals(self.runner, profiled)),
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
