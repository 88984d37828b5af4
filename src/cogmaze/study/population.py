"""Which models are common among the subjects."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cogmaze.data.subject import Subject
from cogmaze.inference.population import Selection, select
from cogmaze.models.model import Model
from cogmaze.study.contest import Contest
from cogmaze.study.thresholds import THRESHOLDS


class Evidence:
    """Each subject's log evidence, -BIC/2, for each candidate that was fitted to them all.

    A candidate counts at its best for a subject, with whatever parts were chosen for that one.
    """

    def __init__(self, contests: Mapping[Subject, Contest]) -> None:
        best: list[dict[Model, float]] = [{} for _ in contests]
        for scores, contest in zip(best, contests.values(), strict=True):
            for fit in contest.listed:
                core = contest.core(fit)
                scores[core] = max(scores.get(core, -np.inf), -fit.bic / 2)
        self.models = [model for model in best[0] if all(model in scores for scores in best)]
        rows = [[scores[model] for model in self.models] for scores in best]
        names = [model.name for model in self.models]
        self.table = pd.DataFrame(rows, [subject.name for subject in contests], names)
        self.table = self.table[np.isfinite(self.table).any(axis=1)]
        families = {
            "model": names,
            "rule": [model.rule.label for model in self.models],
            "representation": [model.representation.name for model in self.models],
        }
        self.families = {kind: each for kind, each in families.items() if len(set(each)) > 1}

    def select(self, seed: int, subjects: pd.Index | None = None) -> dict[str, Selection]:
        """Return the selection for each way of sorting the models into more than one family."""
        rows = self.table if subjects is None else self.table[self.table.index.isin(subjects)]
        return {kind: select(rows, each, seed) for kind, each in self.families.items() if len(rows)}


def population_table(selections: Mapping[str, Selection]) -> pd.DataFrame:
    if not selections:
        return pd.DataFrame()
    table = pd.concat({kind: each.table for kind, each in selections.items()}, names=["kind"])
    return mark_commonest(table.reset_index("kind").reset_index(drop=True))


def mark_commonest(table: pd.DataFrame) -> pd.DataFrame:
    sureness = table[["protected_exceedance", "support"]].min(axis=1)
    return table.assign(commonest=sureness >= THRESHOLDS.clear_lead)
