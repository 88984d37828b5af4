"""Fitting, searching and scoring."""

from collections.abc import Mapping, Sequence
from functools import partial
from math import inf
from typing import Any

import pandas as pd

from cogmaze.api.saved import render
from cogmaze.arguments import checked, with_options
from cogmaze.data.subject import Dataset, Subject
from cogmaze.errors import CogmazeError, listing
from cogmaze.inference.fitting import Fitter, Request, lowest_bic
from cogmaze.models.checks import check_settings
from cogmaze.models.model import Model
from cogmaze.rules.library import RuleSource
from cogmaze.rules.rule import WEIGHT
from cogmaze.study.background import list_extras
from cogmaze.study.moves import Moves
from cogmaze.study.options import Options, StudyOptions, as_list, check_dataset
from cogmaze.study.pipeline import Proposal, Study
from cogmaze.study.results import Results
from cogmaze.study.search import Space, search_maps, share_winners, weigh_places
from cogmaze.study.term_search import search_terms

MAX_EXHAUSTIVE_MAPS = 2**14


@with_options(StudyOptions)
def fit(data: Dataset, models: Sequence[str] | str | None = None, **options: Any) -> Results:
    """Fit models to each subject, and say how far each winner can be trusted.

    Parameters
    ----------
    data
        From `read_visits`.
    models
        Names such as ``"Turns.DRL"`` or ``"Paths@2.DRL+habit"``; a rule alone stands for that
        rule on each of the task's representations. By default, the task's candidates, each
        with and without the background that a subject's data call for.
    **options
        Those of `StudyOptions`.

    Returns
    -------
    Results
        The tables. `findings` has each subject's winner, and `save` writes the report.

    Examples
    --------
    >>> found = cogmaze.fit(data, ["Paths.DRL", "Paths@2.DRL"], quick=True)
    >>> found.best_model("sim1")
    'Paths@2.DRL'
    """
    check_dataset(data)
    settings = StudyOptions(**options)
    catalogue = settings.catalogue(data.task, data)
    candidates = catalogue.candidates(as_list(models))
    may_gain_parts = not (models or settings.paper or settings.quick)
    extras = list_extras(catalogue).parts if may_gain_parts and catalogue.settings else ()
    larger = (model.adding([part]) for model in candidates for part in extras)
    check_settings(catalogue, [*candidates, *larger], data)

    def propose(fitter: Fitter[Model], subjects: Sequence[Subject]) -> Proposal:
        fitter.fit("Fitting", (Request(s, model) for s in subjects for model in candidates))
        return Proposal({"models": [model.name for model in candidates]}, {})

    with settings.runner() as runner:
        study = Study(
            data,
            catalogue,
            settings,
            runner,
            candidates,
            are_named=bool(models),
            may_gain_parts=may_gain_parts,
        )
        return study.run("fit", propose, partial(render, jobs=settings.jobs))


@with_options(Options)
def estimate(
    data: Dataset, models: Sequence[str] | str | None = None, **options: Any
) -> pd.DataFrame:
    """Return the maximum-likelihood fits alone, without `fit`'s backgrounds and checks.

    Parameters
    ----------
    data, models
        As for `fit`.
    **options
        Those of `Options`.

    Returns
    -------
    DataFrame
        A row for each subject and model, with a column for each parameter.

    Examples
    --------
    >>> cogmaze.estimate(data, "Paths.Q", fixed={"decay": 0})["n_params"].tolist()
    [3, 3, 3, 3]
    """
    check_dataset(data)
    settings = Options(**options)
    catalogue = settings.catalogue(data.task, data)
    candidates = catalogue.candidates(as_list(models))
    check_settings(catalogue, candidates, data)
    with settings.runner() as runner:
        fitter: Fitter[Model] = Fitter(runner, settings.optimizer, settings.seed)
        fitter.fit("Fitting", (Request(subject, model) for subject in data for model in candidates))
    if runner.failures:
        raise CogmazeError(f"{len(runner.failures)} fit(s) failed. {runner.failures[0]}")
    return pd.DataFrame(
        {"subject": subject.name, "model": fit.model.name, "n_params": len(fit.free)}
        | {"log_likelihood": fit.log_likelihood, "bic": fit.bic, **fit.values}
        for subject in data
        for fit in fitter.fits(subject)
    )


@with_options(StudyOptions)
def search(
    data: Dataset,
    memory: Sequence[int] | int | None = None,
    terms: bool = False,
    max_maps: int = 256,
    budget: int = 2500,
    **options: Any,
) -> Results:
    """Search every set of places of decision, with each rule, and the first rule's view.

    Parameters
    ----------
    data
        From `read_visits`.
    memory
        How many feeders may be remembered; by default, as the task says.
    terms
        Also search sums of parts, of every rule. With `paper`, only the terms
        temperature, bias, habit and forget.
    max_maps
        Fit every map if the maze has no more than this many; otherwise search locally.
    budget
        With `terms`, the most sums that are tried for one subject.
    **options
        Those of `StudyOptions`.

    Returns
    -------
    Results
        As from `fit`, with the weight of deciding at each approach in `places`.

    Examples
    --------
    >>> found = cogmaze.search(data.select(["sim1"]), memory=2, paper=True, quick=True)
    >>> found.run["search"]["exhaustive"]
    True
    """
    check_dataset(data)
    if max_maps > MAX_EXHAUSTIVE_MAPS:
        raise CogmazeError(f"An exhaustive search covers {MAX_EXHAUSTIVE_MAPS:,} maps at most.")
    if budget < 1:
        raise CogmazeError(f"The budget must be 1 or more, not {budget}.")
    settings = StudyOptions(**options)
    catalogue = settings.catalogue(data.task, data)
    asked = [memory] if isinstance(memory, int) else memory or data.task.file.memory
    space = Space(catalogue, tuple(sorted(set(map(int, asked)))), max_maps, data.subjects)
    moves, plain = Moves(space), space.starts(settings.seed)
    parts = moves.parts if terms and catalogue.settings else ()
    check_settings(catalogue, [*plain, *(m.adding([p]) for m in plain[:3] for p in parts)], data)
    extent = {
        "exhaustive": space.is_exhaustive,
        "approaches": len(space.approaches),
        "memory": list(space.memories),
        "views": [view.name[1:] for view in space.views[len(space.state_views) :]],
        "terms": terms,
    }

    def propose(fitter: Fitter[Model], subjects: Sequence[Subject]) -> Proposal:
        search_maps(fitter, space, subjects)
        spent = (
            {"budget": budget, "spent": search_terms(fitter, moves, subjects, budget)}
            if terms
            else {}
        )
        fits = {s: fitter.fits(s) for s in subjects if any(f.bic < inf for f in fitter.fits(s))}
        places = pd.DataFrame(
            row
            for s, found in fits.items()
            if space.is_exhaustive
            for row in weigh_places(space, s, found)
        )
        share_winners(
            fitter, fits, study.profiled + moves.consensus(map(lowest_bic, fits.values()))
        )
        return Proposal({"search": extent | spent}, {"places": places})

    with settings.runner() as runner:
        study = Study(data, catalogue, settings, runner)
        return study.run("search", propose, partial(render, jobs=settings.jobs))


@checked
def score(
    data: Dataset,
    model: str,
    values: Mapping[str, float],
    rules: Sequence[RuleSource] = (),
    vary: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Return each subject's log-likelihood under a model with these parameter values.

    Parameters
    ----------
    data
        From `read_visits`.
    model
        A name such as ``"Turns.DRL"``.
    values
        Its parameters. A bias that is not given is 0, and an inverse temperature has its rule's
        default.
    rules, vary
        As for `fit`.

    Returns
    -------
    DataFrame
        The columns `subject` and `log_likelihood`.

    Examples
    --------
    >>> cogmaze.score(data, "Paths.CoACA", {"alpha": 0.1, "gamma": 0.8}).shape
    (4, 2)
    """
    check_dataset(data)
    catalogue = Options(rules=rules, fixed=values, vary=vary or {}).catalogue(data.task, data)
    chosen = catalogue.model(model)
    check_settings(catalogue, [chosen], data)
    if unset := [n for n, p in chosen.parameters.items() if not p.fixed and n != WEIGHT]:
        raise CogmazeError(
            f"{chosen.name} needs a value for {listing(unset)}, as in --set "
            f"{unset[0]}={chosen.defaults[unset[0]]:g}."
        )
    likelihoods = ((subject.name, chosen.likelihood(subject)) for subject in data)
    return pd.DataFrame(
        {"subject": name, "log_likelihood": each.total(each.row({}))[0]}
        for name, each in likelihoods
    )
