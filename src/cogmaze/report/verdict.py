"""The answer for one subject, in words. The terminal and the report both take it from here."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from cogmaze.errors import listing
from cogmaze.inference.comparison import TIE
from cogmaze.report.results import Results

SETTLED_MARGIN = 6
FIRM_SUPPORT = 0.8
FEW_SESSIONS = 5
EARLY_ROUTES = 100

VARIANT_WORDS = {
    "as fitted": "As fitted",
    "temperature": "With the inverse temperature free",
    "carry": "With value carried across the episode's end",
    "temperature+bias+habit": "With +temperature+bias+habit",
    "AIC": "Under AIC",
}


def join(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.05 else f"{share:.0%}"


class Verdict:
    """What was found for one subject: a `headline` sentence, then `details`."""

    def __init__(self, results: Results, subject: str) -> None:
        self.results, self.subject = results, subject
        self.ranking = results.ranking(subject)
        self.best = self.ranking.iloc[0]
        self.baselines = results.table("baselines", subject)
        self.baseline = self.baselines.loc[self.baselines["bic"].idxmin()]
        self.robustness = results.table("robustness", subject)
        self.check = next(results.table("predictive", subject).itertuples(), None)

    @property
    def loses_to_baseline(self) -> bool:
        return bool(self.baseline["bic"] <= self.best["bic"] + TIE)

    @property
    def learning_adds_nothing(self) -> bool:
        rows = self.results.table("no_learning", self.subject)
        return bool(len(rows) and rows["delta_bic"].iloc[0] <= TIE)

    @property
    def shows_no_learning(self) -> bool:
        """`Fixed` is handed the final frequencies, so it can win though the animal improves."""
        rewarded = self.results.table("routes", self.subject)["reward"] > 0
        quarter = max(len(rewarded) // 4, 1)
        early, late = rewarded.head(min(quarter, EARLY_ROUTES)), rewarded.tail(quarter)
        improves = late.mean() - early.mean() > 2 * np.hypot(early.sem(), late.sem())
        is_baseline_enough = self.baseline["model"] == "Chance" or not improves
        return self.learning_adds_nothing or (self.loses_to_baseline and is_baseline_enough)

    @property
    def map_is_unsettled(self) -> bool:
        rows = self.robustness
        return bool((rows["map_changed"] | (rows["map_margin"] < SETTLED_MARGIN)).any())

    @property
    def rule_is_unsettled(self) -> bool:
        rivals = self.ranking[self.ranking["rule"] != self.best["rule"]]
        is_close = (rivals["delta_bic"] < SETTLED_MARGIN).any()
        return bool(is_close or self.robustness["rule_changed"].any())

    @property
    def fails_to_learn(self) -> bool:
        return bool(self.check and self.check.fails_to_learn)

    @property
    def _field(self) -> str:
        count = len(self.ranking)
        return f"all {count} candidates" if count > 1 else "the one candidate"

    @cached_property
    def headline(self) -> str:
        best, gap = self.best, self.baseline["bic"] - self.best["bic"]
        figures, doubts = [], []
        if len(self.ranking) > 1:
            rival = self.ranking.iloc[1]
            if not np.isnan(best["support"]):
                figures.append(f"support {best['support']:.0%}")
            figures.append(f"{rival['delta_bic']:.1f} BIC points ahead of {rival['model']}")
        if self.loses_to_baseline:
            name = self.baseline["model"]
            outcome = f"beats {self._field} (by {-gap:.1f})" if gap < -0.05 else "does as well"
            doubts.append(f"{name}, which learns nothing, {outcome}")
        else:
            figures.append(f"{gap:.1f} ahead of the best baseline, {self.baseline['model']}")
            if self.learning_adds_nothing:
                doubts.append("the same model with no learning does as well")
            elif gap < SETTLED_MARGIN:
                doubts.append("its lead over that baseline is weak")
        if "holdout_loss" in best and self.baselines["holdout_loss"].min() < best["holdout_loss"]:
            doubts.append("a baseline predicts the held-out sessions better")
        open_questions = ["the map"] * self.map_is_unsettled + ["the rule"] * self.rule_is_unsettled
        if open_questions:
            doubts.append("the data do not settle " + " or ".join(open_questions))
        elif best["support"] < FIRM_SUPPORT:
            doubts.append("other models often win when the sessions are resampled")
        if self.fails_to_learn:
            doubts.append("the winner does not learn the task when it runs freely")
        elif self.check and not self.check.success_agrees:
            doubts.append("the winner, run freely, does not follow the animal's learning curve")
        opening = "fits best" if len(self.ranking) > 1 else "is the only model fitted"
        but = f", but {', and '.join(doubts)}" if doubts else ""
        evidence = f" ({'; '.join(figures)})" if figures else ""
        return f"{best['model']} {opening}{evidence}{but}."

    @cached_property
    def details(self) -> list[str]:
        return [
            *self._on_the_lead(),
            *self._on_baselines(),
            *self._on_robustness(),
            *self._on_holdout(),
            *self.on_free_runs(),
            *self._on_parameters(),
            *self.on_regression(),
        ]

    def _on_the_lead(self) -> Iterator[str]:
        if len(diverged := self.ranking["model"][self.ranking["bic"] == np.inf]):
            yield f"Values diverge at all the parameters tried in {listing(diverged, 4)}."
        if len(self.ranking) < 2:
            return
        rival = self.ranking.iloc[1]
        if rival["log_likelihood"] > self.best["log_likelihood"]:
            yield (
                f"Its lead of {rival['delta_bic']:.1f} BIC points is all from the parameter "
                f"penalty: {rival['model']} has the higher likelihood, with {rival['n_params']} "
                f"parameters to its {self.best['n_params']}."
            )
        fitted = self.results.table("routes", self.subject).head(self.best["n_routes"])
        if np.isnan(self.best["support"]):
            yield "Support cannot be measured: it takes more than one session to resample."
        elif (n_sessions := fitted["session"].nunique()) < FEW_SESSIONS:
            yield f"Support rests on only {n_sessions} sessions, so it is rough."

    def _on_baselines(self) -> Iterator[str]:
        likeliest = self.baselines.loc[self.baselines["log_likelihood"].idxmax()]
        if (lead := likeliest["log_likelihood"] - self.ranking["log_likelihood"].max()) > 0:
            yield (
                f"{likeliest['model']}, a model with no learning, has a higher likelihood than "
                f"{self._field} (by {lead:.1f} nats, with {likeliest['n_params']} parameters)."
            )
        if self.shows_no_learning:
            yield (
                "These models give no evidence of learning: either the animal does not learn, "
                "or it learns in a way that none of them describes."
            )
        elif self.loses_to_baseline:
            yield (
                "The animal does improve, but a fixed policy describes its choices better than "
                "any of these models' accounts of how."
            )

    def _on_robustness(self) -> Iterator[str]:
        rows = self.robustness
        changed = rows["map_changed"] | rows["rule_changed"]
        for row in rows[changed].to_dict("records"):
            wins = f"wins by {row['margin']:.1f}" if row["margin"] >= 0.05 else "shares the lead"
            yield f"{VARIANT_WORDS[row['variant']]}, {row['best_model']} {wins}."
        if len(close := rows[~changed & (rows["map_margin"] < SETTLED_MARGIN)]):
            row = close.loc[close["map_margin"].round(1).idxmin()]
            yield (
                f"{VARIANT_WORDS[row['variant']]}, {row['best_model']} wins, but another map is "
                f"within {row['map_margin']:.1f}."
            )

    def _on_holdout(self) -> Iterator[str]:
        if "holdout_loss" in self.ranking:
            baseline = self.baselines.loc[self.baselines["holdout_loss"].idxmin()]
            yield (
                f"On the held-out sessions it loses {self.best['holdout_loss']:.3f} nats a route, "
                f"and the best baseline, {baseline['model']}, {baseline['holdout_loss']:.3f} "
                "(less is better)."
            )

    def on_free_runs(self) -> Iterator[str]:
        check: Any = self.check
        if reason := self.results.run["not_simulated"].get(self.subject):
            yield f"There is no predictive check. {reason}"
        if not check:
            return
        yield (
            f"Run freely, {check.model} {'agrees' if check.success_agrees else 'disagrees'} with "
            f"the animal's learning curve. It is rewarded on {percent(check.simulated_success)} of "
            f"routes (95% of simulations: {percent(check.simulated_low)} to "
            f"{percent(check.simulated_high)}), the animal on {percent(check.observed_success)}, "
            f"and random choice on {percent(check.chance_success)}; the animal is outside the "
            f"model's band for {percent(check.stages_outside_band)} of training."
        )
        if check.routes_that_disagree:
            yield f"Model and animal disagree on how often they take {check.routes_that_disagree}."
        if check.fails_to_learn:
            yield (
                f"In the last quarter of training the model is rewarded on "
                f"{percent(check.simulated_late_success)} of routes, and the animal on "
                f"{percent(check.observed_late_success)}."
            )
        if not check.animal_learns:
            yield (
                f"The animal shows little sign of learning the task: late in training it is "
                f"rewarded on {percent(check.observed_late_success)} of routes."
            )

    def _on_parameters(self) -> Iterator[str]:
        rows = self.results.table("parameters", self.subject)
        rows = rows[rows["model"] == self.best["model"]]
        unknown = rows["interval"] == "not identified"
        if unknown.any():
            yield f"Not identified by the data: {listing(rows['parameter'][unknown], 6)}."
        if (on_bound := rows["at_bound"] & ~unknown).any():
            names = listing(rows["parameter"][on_bound], 6)
            yield f"On a bound, so known from one side only: {names}."

    def on_regression(self) -> Iterator[str]:
        row = self.results.table("regression", self.subject).iloc[0]
        if "disagree" in row["note"]:
            yield (
                f"The slope of duration on entropy is {row['slope']:.2f} ± {row['slope_se']:.2f} s "
                f"a bit, but {row['adjusted_slope']:.2f} ± {row['adjusted_slope_se']:.2f} when "
                "adjusted for route and training: the two disagree."
            )
