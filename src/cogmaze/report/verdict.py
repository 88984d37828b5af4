"""The answer for one subject, in words. The terminal and the report both take it from here."""

from collections.abc import Iterator
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from cogmaze.errors import listing
from cogmaze.report.change import on_switch
from cogmaze.report.prediction import on_winner
from cogmaze.report.question import on_question
from cogmaze.study.results import Results

QUESTIONS = {
    "improves": "Improves",
    "reward_matters": "Reward matters",
    "reproduces": "Model reproduces it",
    "map_settled": "Map settled",
    "rule_settled": "Rule settled",
}
# Those after the first three are in results of format 1 only.
VARIANT_WORDS = {
    "as fitted": "As fitted",
    "all tried": "Among all the models tried, with any background",
    "AIC": "Under AIC",
    "temperature": "With the inverse temperature free",
    "carry": "With value carried across the episode's end",
    "temperature+bias+habit": "With +temperature+bias+habit",
}


def answer(finding: bool | None) -> str:
    return "–" if pd.isna(finding) else "yes" if finding else "no"


def join(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


class Verdict:
    """One subject's findings in words: a `headline` sentence, the `answers`, then `details`."""

    def __init__(self, results: Results, subject: str) -> None:
        self.results, self.subject = results, subject
        self.ranking = results.ranking(subject)
        self.best = self.ranking.iloc[0]
        self.baselines = results.table("baselines", subject)
        self.robustness = results.table("robustness", subject)
        # A finding that was not judged is None.
        self.found: Any = SimpleNamespace(
            **results.table("findings", subject).to_dict("records")[0]
        )

    @property
    def answers(self) -> dict[str, str]:
        return {words: answer(getattr(self.found, name)) for name, words in QUESTIONS.items()}

    @property
    def _field(self) -> str:
        count = len(self.ranking)
        return f"all {count} candidates" if count > 1 else "the one candidate"

    @cached_property
    def headline(self) -> str:
        found, doubts = self.found, []
        if not found.beats_baseline:
            lead = -found.baseline_margin
            outcome = (
                f"beats {self._field} (by {lead:.1f})" if round(lead, 1) > 0 else "does as well"
            )
            doubts.append(f"{found.baseline}, which learns nothing, {outcome}")
        if found.reward_matters is False and found.sees_reward:
            doubts.append("reward explains no more than habit does")
        if self.results.table("switches", self.subject).get("switched", pd.Series(False)).any():
            doubts.append("a switch of model fits better")
        if found.baseline_predicts_better:
            doubts.append("a baseline predicts the held-out sessions better")
        open_questions = ["the map"] * (found.map_settled is False) + ["the rule"] * (
            found.rule_settled is False
        )
        if open_questions:
            doubts.append("the data do not settle " + " or ".join(open_questions))
        elif found.weak_support:
            doubts.append("other models often win when the sessions are resampled")
        if found.fails_to_learn:
            doubts.append("the winner does not learn the task when it runs freely")
        elif found.reproduces is False:
            doubts.append("the winner, run freely, does not do what the animal did")
        opening = "fits best" if len(self.ranking) > 1 else "is the only model fitted"
        blind = " and ignores reward" * (found.sees_reward is False)
        return f"{found.model} {opening}{blind}{', but ' * bool(doubts)}{', and '.join(doubts)}."

    @cached_property
    def details(self) -> list[str]:
        return [
            *on_question(self.results, self.subject),
            *on_switch(self.results, self.subject),
            *self._on_improvement(),
            *self._on_reward(),
            *self.on_free_runs(),
            *self._on_rivals(),
            *self._on_baselines(),
            *self._on_holdout(),
            *on_winner(self.results, self.subject),
            *self._on_parts(),
            *self._on_parameters(),
            *self.on_regression(),
        ]

    def _on_improvement(self) -> Iterator[str]:
        found = self.found
        if found.above_chance is None:
            return
        if found.improves:
            opening = "The animal improves"
        elif not found.above_chance:
            opening = "The animal earns no clear gain over chance"
        elif found.improves is None:
            opening = "The animal earns more than chance, and may have from the start"
        else:
            opening = "The animal earns more than chance, but as a standing preference would"
        yield (
            f"{opening}: its routes are worth {found.early_reward:.2g} early under a reward rule, "
            f"and {found.late_reward:.2g} later, where chance earns {found.chance_reward:.2g} and "
            f"the best policy {found.best_reward:.2g}."
        )

    def _on_reward(self) -> Iterator[str]:
        found = self.found
        if found.reward_matters:
            yield (
                "Reward explains its choices beyond habit: the best model that ignores reward, "
                f"{found.null_model}, is {found.reward_margin:.1f} BIC points behind the best that "
                "sees it."
            )
        elif found.reward_matters is False:
            yield (
                f"There is no evidence that reward shapes its choices. {found.null_model} ignores "
                f"reward, and its BIC is {found.null_bic:.1f} to the best learner's "
                f"{found.reward_bic:.1f}."
            )

    def on_free_runs(self) -> Iterator[str]:
        found = self.found
        if found.reproduces is None:
            return
        yield (
            f"Run freely, the winner {'does' if found.reproduces else 'does not do'} what the "
            f"animal did. It earns {found.simulated_reward:.2g} a route (95% of simulations: "
            f"{found.simulated_low:.2g} to {found.simulated_high:.2g}) and the animal "
            f"{found.observed_reward:.2g}, which is outside the model's band for "
            f"{found.stages_outside_band:.0%} of training."
        )
        if found.routes_that_disagree:
            yield f"Model and animal disagree on how often they take {found.routes_that_disagree}."
        if found.fails_to_learn:
            yield (
                f"Late in training the model earns {found.simulated_late_reward:.2g} "
                f"a route, and the animal {found.observed_late_reward:.2g}."
            )

    def _on_rivals(self) -> Iterator[str]:
        if len(diverged := self.ranking["model"][self.ranking["bic"] == np.inf]):
            yield f"Values diverge at all the parameters tried in {listing(diverged, 4)}."
        for kind in ("map", "rule"):
            rival, margin, own, most = (
                getattr(self.found, f"{kind}_{name}")
                for name in ("rival", "margin", "support", "rival_support")
            )
            if rival:
                support = f" Support: {own:.0%} for this {kind}, at most {most:.0%} for another."
                yield (
                    f"The best model with another {kind}, {rival}, is {abs(margin):.1f} BIC points "
                    f"{'behind' if margin >= 0 else 'ahead'}.{'' if np.isnan(own) else support}"
                )
        changed = self.robustness["map_changed"] | self.robustness["rule_changed"]
        for row in self.robustness[changed].to_dict("records"):
            yield f"{VARIANT_WORDS[row['variant']]}, {row['best_model']} wins."
        rival = self.ranking.iloc[min(1, len(self.ranking) - 1)]
        if (
            rival["log_likelihood"] > self.best["log_likelihood"]
            and rival["terms"] == self.best["terms"]
        ):
            yield (
                f"Its lead of {rival['delta_bic']:.1f} BIC points is all from the parameter "
                f"penalty: {rival['model']} has the higher likelihood, with {rival['n_params']} "
                f"parameters to its {self.best['n_params']}."
            )
        if self.found.weak_support is None:
            yield "Support cannot be measured: it takes more than one session to resample."
        elif self.found.few_sessions:
            yield "Support rests on only a few sessions, so it is rough."

    def _on_baselines(self) -> Iterator[str]:
        likeliest = self.baselines.loc[self.baselines["log_likelihood"].idxmax()]
        if round(lead := likeliest["log_likelihood"] - self.ranking["log_likelihood"].max(), 1) > 0:
            yield (
                f"{likeliest['model']}, a model with no learning, has a higher likelihood than "
                f"{self._field} (by {lead:.1f} nats, with {likeliest['n_params']} parameters)."
            )

    def _on_holdout(self) -> Iterator[str]:
        if "holdout_loss" in self.ranking:
            baseline = self.baselines.loc[self.baselines["holdout_loss"].idxmin()]
            yield (
                f"On the held-out sessions it loses {self.best['holdout_loss']:.3f} nats a route, "
                f"and the best baseline, {baseline['model']}, {baseline['holdout_loss']:.3f} "
                "(less is better)."
            )

    def _on_parts(self) -> Iterator[str]:
        if len(parts := self.results.table("parts", self.subject)):
            ranked = parts.sort_values("bic_gain", ascending=False, kind="stable")
            gains = [f"{row.part} {row.bic_gain:.0f}" for row in ranked.itertuples()]
            yield f"What each part adds to the rest, in BIC points: {join(gains)}."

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
        if row["slopes_disagree"]:
            yield (
                f"The slope of duration on entropy is {row['slope']:.2f} ± {row['slope_se']:.2f} s "
                f"a bit, but {row['adjusted_slope']:.2f} ± {row['adjusted_slope_se']:.2f} when "
                "adjusted for route and training: the two disagree."
            )
