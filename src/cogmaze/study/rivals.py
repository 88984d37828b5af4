"""How a winner stands against other maps, other rules and models that ignore reward."""

from collections.abc import Callable, Hashable, Iterator
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from cogmaze.inference.comparison import TIE
from cogmaze.inference.fitting import Fit, lowest_bic
from cogmaze.models.model import Model
from cogmaze.study.contest import Contest
from cogmaze.study.thresholds import THRESHOLDS

AS_FITTED, ALL_TRIED, BY_AIC = "as fitted", "all tried", "AIC"


def _map_of(winner: Model) -> Callable[[Fit[Model]], Hashable]:
    """A model with no rule has places of decision, but no view to call its own."""
    return attrgetter("model.representation" + ("" if winner.rule.parameters() else ".places"))


def _rule_of(fit: Fit[Model]) -> Hashable:
    return fit.model.rule


def check_robustness(contest: Contest) -> Iterator[dict[str, Any]]:
    """Yield the best model as fitted, among those set aside too, and by AIC."""
    winner, map_of = contest.winner, _map_of(contest.winner.model)
    variants = {
        AS_FITTED: contest.listed,
        ALL_TRIED: contest.aside and contest.every,
        BY_AIC: contest.listed,
    }
    for variant, fits in variants.items():
        if not fits:
            continue
        scores = {fit: fit.aic if variant == BY_AIC else fit.bic for fit in fits}
        lowest = min(scores.values())
        # A tie is no change.
        best = max(
            (fit for fit in fits if scores[fit] <= lowest + TIE),
            key=lambda fit: (map_of(fit) == map_of(winner), _rule_of(fit) == _rule_of(winner)),
        )
        others = [fit for fit in fits if fit is not best]
        other_maps = [fit for fit in others if map_of(fit) != map_of(best)]
        yield {
            "variant": variant,
            "best_model": best.model.name,
            "margin": max(min(map(scores.__getitem__, others), default=np.nan) - lowest, 0),
            "map_margin": max(min(map(scores.__getitem__, other_maps), default=np.nan) - lowest, 0),
            "rule_changed": _rule_of(best) != _rule_of(winner),
            "map_changed": map_of(best) != map_of(winner),
        }


def judge_rivals(contest: Contest, support: pd.Series) -> dict[str, Any]:
    """Say whether the map and the rule are settled. `support` is that of each listed fit."""
    winner = contest.winner
    found: dict[str, Any] = {}
    kinds = {"map": _map_of(winner.model)} | (
        {"rule": _rule_of} if winner.model.rule.parameters() else {}
    )
    for kind, family in kinds.items():
        if not (others := [fit for fit in contest.every if family(fit) != family(winner)]):
            continue
        rival = lowest_bic(others)
        # With no other candidate of this kind, nothing was compared.
        if all(family(fit) == family(winner) for fit in contest.listed):
            continue
        margin = min(fit.bic for fit in contest.every if family(fit) == family(winner)) - rival.bic
        shares: dict[Hashable, float] = {}
        for fit, share in zip(contest.listed, support, strict=True):
            shares[family(fit)] = shares.get(family(fit), 0) + share
        own, most = shares.pop(family(winner)), max(shares.values())
        found |= {
            f"{kind}_settled": bool(
                -margin >= THRESHOLDS.settled_margin and not own < THRESHOLDS.firm_support
            ),
            f"{kind}_rival": rival.model.name,
            f"{kind}_margin": -margin,
            f"{kind}_support": own,
            f"{kind}_rival_support": most,
        }
    return found


def judge_reward(contest: Contest, baselines: pd.DataFrame) -> dict[str, Any]:
    """Say whether the best model that sees rewards beats the best that does not."""
    if not (found := contest.reward):
        return {}
    nulls = zip(
        (found["null_model"], *baselines["model"]),
        (found["null_bic"], *baselines["bic"]),
        strict=True,
    )
    name, bic = min(nulls, key=lambda null: null[1])
    margin = bic - found["reward_bic"]
    matters = margin > THRESHOLDS.reward_margin
    return found | {
        "reward_matters": matters,
        "null_model": name,
        "null_bic": bic,
        "reward_margin": margin,
    }
