"""What `fit` and `search` share: from a set of fits to all the tables of a result."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cogmaze.analysis.winners import analyse_winners
from cogmaze.api.options import StudyOptions
from cogmaze.data.subject import Dataset, Subject
from cogmaze.engine.model import Model
from cogmaze.errors import CogmazeError, listing
from cogmaze.inference import tables as tabulate
from cogmaze.inference.candidates import Catalogue
from cogmaze.inference.fitting import Fitter, lowest_bic, try_rules
from cogmaze.inference.groups import compare_groups, describe_groups, read_design
from cogmaze.inference.intervals import find_intervals
from cogmaze.inference.jobs import Runner
from cogmaze.inference.no_learning import switch_off_learning
from cogmaze.inference.population import families_of, log_evidence, select
from cogmaze.inference.robustness import check_robustness
from cogmaze.inference.tables import Fits
from cogmaze.report.results import Results
from cogmaze.tracking.heatmaps import position_density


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
        self.data, self.catalogue, self.options, self.runner = data, catalogue, options, runner
        self.code = options.code(data.task)
        self.fitter = Fitter(runner, options.optimizer, options.seed)
        self.design = read_design(data, options.group, options.strata) if options.group else None
        self.training = [self._training_part(subject) for subject in data]
        self.whole = dict(zip(self.training, data, strict=True))
        self.profiled = [catalogue.model(name) for name in options.intervals if name != "all"]
        if candidates and (strangers := [m for m in self.profiled if m not in candidates]):
            raise CogmazeError(f"Intervals need a fit: add --model {strangers[0].name}.")
        simplest = catalogue.representations()[0]
        every_rule = (catalogue.build(simplest, rule) for rule in catalogue.rules)
        try_rules(candidates or every_rule, data.subjects[0])

    def _training_part(self, subject: Subject) -> Subject:
        if self.options.holdout is None:
            return subject
        n_sessions = len(subject.sessions)
        n_kept = math.ceil(round((1 - self.options.holdout) * n_sessions, 9))
        part = subject.first_sessions(n_kept, self.data.task)
        if part.n_routes == subject.n_routes or not part.has_choices(self.data.task):
            lack = "predict" if part.n_routes == subject.n_routes else "fit"
            raise CogmazeError(
                f'Holding out {self.options.holdout:.0%} of the {n_sessions} session(s) of "'
                f'{subject.name}" leaves no session to {lack}. Change the share, or leave that '
                "subject out."
            )
        return part

    def fits(self) -> Fits:
        """Return all that has been fitted, for the subjects that some model can account for."""
        fits = {subject: self.fitter.fits(subject) for subject in self.training}
        return {s: found for s, found in fits.items() if any(f.bic < np.inf for f in found)}

    def conclude(self, command: str, details: dict[str, Any], **extra: pd.DataFrame) -> Results:
        options, fits = self.options, self.fits()
        for subject in self.training:
            if subject not in fits and self.fitter.fits(subject):
                self.runner.failures.append(f"{subject.name}: every model's values diverge.")
        if not fits:
            raise CogmazeError(f"Nothing could be fitted. {listing(self.runner.failures, 3)}")
        winners = {subject: lowest_bic(found) for subject, found in fits.items()}
        profiled = [
            (subject, fit)
            for subject, found in fits.items()
            for fit in found
            if fit is winners[subject] or fit.model in self.profiled or "all" in options.intervals
        ]
        intervals = find_intervals(self.runner, profiled)
        tables = {
            "fits": tabulate.fits_table(fits, self.whole, options.seed),
            "parameters": tabulate.parameters_table(fits, intervals),
            "baselines": tabulate.baselines_table(fits, self.whole),
            "robustness": pd.DataFrame(check_robustness(self.fitter, fits, options.quick)),
            "no_learning": switch_off_learning(self.fitter, winners),
            **extra,
        }
        tables["families"] = tabulate.families_table(tables["fits"])
        analyses, not_simulated = analyse_winners(
            self.runner, {self.whole[s]: f for s, f in fits.items()}, options.window, options.seed
        )
        tables |= analyses | self._across_subjects(tables["fits"], tables["parameters"])
        tables["position_density"] = position_density(self.data, options.window)
        run = options.provenance(command, self.catalogue, self.data) | details
        run |= {"not_simulated": not_simulated, "failures": self.runner.failures}
        return Results(self.data.task, run, tables, self.code, self.data, tuple(options.rules))

    def _across_subjects(
        self, fits: pd.DataFrame, parameters: pd.DataFrame
    ) -> dict[str, pd.DataFrame]:
        evidence, seed = log_evidence(fits), self.options.seed
        if len(evidence) < 2 or evidence.empty:
            return {}
        families = families_of(fits, list(evidence))
        tables = {"population": select(evidence.to_numpy(), families, seed)}
        if self.design is not None:
            common, tests = compare_groups(self.design, fits, parameters, seed)
            frequencies = {
                group: select(rows.to_numpy(), families, seed)
                for group, rows in evidence.groupby(self.design["group"])
            }
            tables |= {
                "subject_groups": self.design["group"].rename_axis("subject").reset_index(),
                "groups": describe_groups(self.design, self.data.summary, parameters, common),
                "group_frequencies": pd.concat(frequencies, names=["group"]).reset_index("group"),
                "group_tests": tests,
            }
        return tables
