"""Fitting, searching and scoring."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from cogmaze.api.options import Options, StudyOptions, as_list, check_dataset
from cogmaze.api.study import Study
from cogmaze.data.subject import Dataset
from cogmaze.engine.replay import Replay, as_row
from cogmaze.engine.terms import BIAS_PREFIX
from cogmaze.errors import CogmazeError, listing
from cogmaze.inference.fitting import Fitter, Request
from cogmaze.inference.search import Space, search_maps, search_terms, share_winners, weigh_places
from cogmaze.report.results import Results
from cogmaze.rules.definition import RuleSource
from cogmaze.task.representation import check_memory

MAX_EXHAUSTIVE_MAPS = 2**14


def fit(data: Dataset, models: Sequence[str] | str | None = None, **options: Any) -> Results:
    """Fit models to each subject, and say how far each winner can be trusted.

    Parameters
    ----------
    data
        From `read_visits`.
    models
        Names such as ``"Turns.DRL"`` or ``"Paths@2.DRL+habit"``; a rule alone stands for that
        rule on each of the task's representations. By default, the task's candidates.
    **options
        Those of `StudyOptions`.
    """
    check_dataset(data)
    settings = StudyOptions(**options)
    catalogue = settings.catalogue(data.task)
    candidates = catalogue.candidates(as_list(models))
    with settings.runner() as runner:
        study = Study(data, catalogue, settings, runner, candidates)
        study.fitter.fit("Fitting", (Request(s, m) for s in study.training for m in candidates))
        return study.conclude("fit", {"models": [model.name for model in candidates]})


def estimate(
    data: Dataset, models: Sequence[str] | str | None = None, **options: Any
) -> pd.DataFrame:
    """Return the maximum-likelihood fits alone, without `fit`'s checks and analyses.

    There is a row for each subject and model, and a column for each parameter. It takes `fit`'s
    arguments, and the options of `Options`.
    """
    check_dataset(data)
    settings = Options(**options)
    candidates = settings.catalogue(data.task).candidates(as_list(models))
    with settings.runner() as runner:
        fitter = Fitter(runner, settings.optimizer, settings.seed)
        fitter.fit("Fitting", (Request(subject, model) for subject in data for model in candidates))
    if runner.failures:
        raise CogmazeError(f"{len(runner.failures)} fit(s) failed. {runner.failures[0]}")
    return pd.DataFrame(
        {"subject": subject.name, "model": fit.model.name, "n_params": len(fit.free)}
        | {"log_likelihood": fit.log_likelihood, "bic": fit.bic, **fit.values}
        for subject in data
        for fit in fitter.fits(subject)
    )


def search(
    data: Dataset,
    memory: Sequence[int] | int | None = None,
    terms: bool = False,
    max_maps: int = 256,
    **options: Any,
) -> Results:
    """Search every set of places of decision, with each rule.

    Parameters
    ----------
    data
        From `read_visits`.
    memory
        How many feeders may be remembered; by default, as the task says.
    terms
        Also search, stepwise, over the terms temperature, bias, habit and forget.
    max_maps
        Fit every map if the maze has no more than this many; otherwise search locally.
    **options
        Those of `StudyOptions`.
    """
    check_dataset(data)
    if max_maps > MAX_EXHAUSTIVE_MAPS:
        raise CogmazeError(f"An exhaustive search covers {MAX_EXHAUSTIVE_MAPS:,} maps at most.")
    settings = StudyOptions(**options)
    catalogue = settings.catalogue(data.task)
    asked = [memory] if isinstance(memory, int) else memory or data.task.file.memory
    space = Space(catalogue, tuple(sorted(set(map(check_memory, asked)))), max_maps)
    catalogue.check_settings(space.fullest() if terms else space.starts(settings.seed))
    with settings.runner() as runner:
        study = Study(data, catalogue, settings, runner)
        search_maps(study.fitter, space, study.training)
        if terms:
            search_terms(study.fitter, space, study.training)
        places = pd.DataFrame(
            row
            for subject, fits in study.fits().items()
            if space.is_exhaustive
            for row in weigh_places(space, subject, fits)
        )
        share_winners(study.fitter, study.fits(), study.profiled)
        extent = {
            "exhaustive": space.is_exhaustive,
            "approaches": len(space.approaches),
            "memory": list(space.memories),
            "terms": terms,
        }
        return study.conclude("search", {"search": extent}, places=places)


def score(
    data: Dataset, model: str, values: Mapping[str, float], rules: Sequence[RuleSource] = ()
) -> pd.DataFrame:
    """Return each subject's log-likelihood under a model with these parameter values."""
    check_dataset(data)
    catalogue = Options(rules=rules, fixed=values).catalogue(data.task)
    chosen = catalogue.model(model)
    catalogue.check_settings([chosen])
    unset = [n for n, p in chosen.parameters.items() if not (p.fixed or n.startswith(BIAS_PREFIX))]
    if unset:
        raise CogmazeError(
            f"{chosen.name} needs a value for {listing(unset)}, as in --set "
            f"{unset[0]}={chosen.defaults[unset[0]]:g}."
        )
    row = as_row(chosen, chosen.defaults)
    return pd.DataFrame(
        {"subject": s.name, "log_likelihood": Replay(chosen, s).log_likelihood(row)[0]}
        for s in data
    )
