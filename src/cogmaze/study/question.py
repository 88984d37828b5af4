"""The answer to the question that a task is run to ask."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from cogmaze.analysis.standard_plots import tabulate_plot
from cogmaze.data.subject import Subject
from cogmaze.errors import CogmazeError
from cogmaze.inference.comparison import TIE
from cogmaze.inference.fitting import Fit, lowest_bic
from cogmaze.models.catalogue import Catalogue
from cogmaze.models.model import Model
from cogmaze.study.contest import Contest
from cogmaze.study.thresholds import THRESHOLDS


def answer_question(
    catalogue: Catalogue, contests: Mapping[Subject, Contest]
) -> dict[str, pd.DataFrame]:
    """Return the tables `answers` and `standard_plot`. `contests` is by whole records."""
    if not (question := catalogue.task.file.question):
        return {}
    standing_for: dict[str, list[Model]] = {}
    # An answer's models may need a rule that this run was not given.
    with suppress(CogmazeError):
        standing_for = {
            answer: [model for name in names for model in catalogue.models(name)]
            for answer, names in question.answers.items()
        }
    answers, points = [], []
    for subject, contest in contests.items():
        answers += [{"subject": subject.name} | row for row in _weigh(contest.listed, standing_for)]
        if question.plot:
            # Without a reward rule that fits the log, no route is known to be correct.
            with suppress(CogmazeError):
                plot = tabulate_plot(
                    question.plot, contest.winner.model, contest.winner.values, subject
                )
                plot.insert(0, "subject", subject.name)
                points.append(plot)
    return {
        "answers": pd.DataFrame(answers),
        "standard_plot": pd.concat(points or [pd.DataFrame()]),
    }


def _weigh(
    fits: Iterable[Fit[Model]], standing_for: Mapping[str, list[Model]]
) -> list[dict[str, Any]]:
    """Return a row for each answer, the best first; or none, unless all the models were fitted."""
    fitted = {fit.model.behaviour: fit for fit in fits}
    wanted = {answer: [m.behaviour for m in models] for answer, models in standing_for.items()}
    if not wanted or any(key not in fitted for keys in wanted.values() for key in keys):
        return []
    best = {answer: lowest_bic(fitted[key] for key in keys) for answer, keys in wanted.items()}
    first, second, *rest = sorted(best, key=lambda answer: best[answer].bic)
    lead = best[second].bic - best[first].bic
    return [
        {
            "answer": answer,
            "model": best[answer].model.name,
            "bic": best[answer].bic,
            "delta_bic": best[answer].bic - best[first].bic,
            "best": answer == first and lead > TIE,
            "settled": answer == first and lead >= THRESHOLDS.settled_margin,
        }
        for answer in (first, second, *rest)
    ]
