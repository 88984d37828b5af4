"""Checking each animal of a pooled fit, under the one winner that they share."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from cogmaze.arrays import boundaries
from cogmaze.data.pooling import POOLED, members_of
from cogmaze.data.subject import Subject
from cogmaze.study.inquiry import Inquiry
from cogmaze.study.results.schema import findings_table

SHARED_FINDINGS = (
    *("model", "answer", "reward_matters", "map_settled", "rule_settled", "sees_reward"),
    *("converged", "baseline", "baseline_margin", "beats_baseline"),
)
BY_MAJORITY = ("improves", "reproduces")


def share_out(record: Subject, inquiry: Inquiry) -> Mapping[Subject, Inquiry]:
    """Give each animal the pool's claims and winner, with its own sessions' likelihoods."""
    animals, found = members_of(record), {}
    firsts = boundaries([len(animal.sessions) for animal in animals])
    for animal, first, stop in zip(animals, firsts, firsts[1:], strict=False):
        by_session = inquiry.winner.by_session[first:stop]
        own = replace(inquiry.winner, n_routes=animal.n_scored, by_session=by_session)
        found[animal] = replace(inquiry, scores={own: 0}, winner=own, candidates={})
    return found


def for_each(table: pd.DataFrame, record: Subject) -> pd.DataFrame:
    """Repeat the pool's rows under each animal's name."""
    return pd.concat(table.assign(subject=animal.name) for animal in members_of(record))


def sum_up_findings(members: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the pool's findings, and each animal's own. What holds for most holds for the pool."""
    row = {"subject": POOLED} | members.iloc[0][list(SHARED_FINDINGS)].to_dict()
    row |= {name: members[name].mean() > 0.5 for name in BY_MAJORITY if members[name].count()}
    return {
        "findings": findings_table([row]),
        "members": members.drop(columns=list(SHARED_FINDINGS)),
    }
