"""The answer for one subject, in words. The terminal and the report both take it from here."""

from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from cogmaze.errors import join, listing
from cogmaze.report.change import on_switch
from cogmaze.report.prediction import on_winner
from cogmaze.report.question import on_question
from cogmaze.report.wording import map_of, number
from cogmaze.study.results import Results, Row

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
    return "not judged" if pd.isna(finding) else "yes" if finding else "no"


def _note_on(parameter: Row) -> str:
    if parameter["fixed"]:
        return "fixed"
    if parameter["interval"] == "not identified":
        return "not identified"
    return (
        "on a bound"
        if parameter["at_bound"]
        else "one-sided" * (parameter["interval"] == "one-sided")
    )


class Verdict:
    """One subject in words: what it `does`, the `answers`, how sure those are, then `details`."""

    def __init__(self, results: Results, subject: str) -> None:
        self.results, self.subject = results, subject
        self.ranking = sorted(results.rows("fits", subject), key=itemgetter("bic"))
        self.best = self.ranking[0]
        self.baselines = results.rows("baselines", subject)
        self.robustness = results.rows("robustness", subject)
        self.switch = next((r for r in results.rows("switches", subject) if r["switched"]), None)
        # A finding that was not judged is None.
        self.found: Any = SimpleNamespace(**results.rows("findings", subject)[0])

    @cached_property
    def parameters(self) -> list[Row]:
        """The winner's, each with its meaning."""
        model, rows = self.best["model"], self.results.table("parameters", self.subject)
        return [
            row | {"meaning": term.meaning, "unit": term.unit, "note": _note_on(row)}
            for row in rows[rows["model"] == model].to_dict("records")
            for term in [self.results.meanings.parameter(model, row["parameter"])]
        ]

    @cached_property
    def does(self) -> str:
        values = {row["parameter"]: row["estimate"] for row in self.parameters}
        return self.results.meanings.model(self.best["model"], values)

    @cached_property
    def sureness(self) -> str:
        """How far to believe what it `does`, with no model's name and no statistic."""
        found = self.found
        # The nearest rival may decide at the same places, and differ only in its view.
        is_of_places = found.map_settled or map_of(found.map_rival) != map_of(found.model)
        has_places = is_of_places and self.results.task.maze.approaches
        of_map = "where it decides" if has_places else "which options it tells apart"
        is_open = {of_map: found.map_settled, "how it learns": found.rule_settled}
        clear, unclear = (
            [k for k, v in is_open.items() if v is wanted] for wanted in (True, False)
        )
        cases = (
            (not found.beats_baseline, "A model that learns nothing fits at least as well."),
            (found.sees_reward is False, "The best account of its choices ignores reward."),
            (
                found.sees_reward and found.reward_matters is False,
                "Habit explains as much as reward does.",
            ),
            (self.switch, "A switch of model during training fits better."),
            (
                found.baseline_predicts_better,
                "A model that learns nothing predicts later sessions better.",
            ),
            (clear, f"Among the models tried, it is clear {join(clear)}."),
            (unclear, f"The data do not settle {' or '.join(unclear)}."),
            (
                found.weak_support and not unclear,
                "Other models often win when sessions are resampled.",
            ),
            (found.reproduces, "It behaves within the range of its model's free runs."),
            (found.fails_to_learn, "Run freely, the model fails to learn the task."),
            (
                found.reproduces is False and not found.fails_to_learn,
                "Run freely, the model does not behave like the animal.",
            ),
        )
        return " ".join(words for holds, words in cases if holds) or "No check could be made."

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
        if self.switch:
            doubts.append("a switch of model fits better")
        if found.baseline_predicts_better:
            doubts.append("a baseline predicts the held-out sessions better")
        settled = {"the map": found.map_settled, "the rule": found.rule_settled}
        open_questions = [name for name, answer in settled.items() if answer is False]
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
            *self._on_free_runs(),
            *self._on_rivals(),
            *self._on_baselines(),
            *self._on_holdout(),
            *on_winner(self.results, self.subject),
            *self._on_parts(),
            *self._on_parameters(),
            *self._on_regression(),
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
        early, late, chance, best = self._rewards("early", "late", "chance", "best")
        yield (
            f"{opening}: its routes are worth {early} early under a reward rule, and {late} later, "
            f"where chance earns {chance} and the best policy {best}."
        )

    def _rewards(self, *whose: str) -> list[str]:
        return [number(getattr(self.found, f"{each}_reward"), "2") for each in whose]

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

    def _on_free_runs(self) -> Iterator[str]:
        found = self.found
        if found.reproduces is None:
            return
        simulated, observed = self._rewards("simulated", "observed")
        low, high = number(found.simulated_low, "2"), number(found.simulated_high, "2")
        yield (
            f"Run freely, the winner {'does' if found.reproduces else 'does not do'} what the "
            f"animal did. It earns {simulated} a route (95% of simulations: {low} to {high}) and "
            f"the animal {observed}, which is outside the model's band for "
            f"{found.stages_outside_band:.0%} of training."
        )
        if found.routes_that_disagree:
            yield f"Model and animal disagree on how often they take {found.routes_that_disagree}."
        if found.fails_to_learn:
            yield (
                f"Late in training the model earns {number(found.simulated_late_reward, '2')} "
                f"a route, and the animal {number(found.observed_late_reward, '2')}."
            )

    def _on_rivals(self) -> Iterator[str]:
        if diverged := [fit["model"] for fit in self.ranking if fit["bic"] == np.inf]:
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
        for row in self.robustness:
            if row["map_changed"] or row["rule_changed"]:
                yield f"{VARIANT_WORDS[row['variant']]}, {row['best_model']} wins."
        rival = self.ranking[min(1, len(self.ranking) - 1)]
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
        likeliest, most = (
            max(rows, key=itemgetter("log_likelihood")) for rows in (self.baselines, self.ranking)
        )
        if round(lead := likeliest["log_likelihood"] - most["log_likelihood"], 1) > 0:
            yield (
                f"{likeliest['model']}, a model with no learning, has a higher likelihood than "
                f"{self._field} (by {lead:.1f} nats, with {likeliest['n_params']} parameters)."
            )

    def _on_holdout(self) -> Iterator[str]:
        if "holdout_loss" in self.best:
            baseline = min(self.baselines, key=itemgetter("holdout_loss"))
            yield (
                f"On the held-out sessions it loses {self.best['holdout_loss']:.3f} nats a route, "
                f"and the best baseline, {baseline['model']}, {baseline['holdout_loss']:.3f} "
                "(less is better)."
            )

    def _on_parts(self) -> Iterator[str]:
        if parts := self.results.rows("parts", self.subject):
            ranked = sorted(parts, key=itemgetter("bic_gain"), reverse=True)
            gains = [f"{row['part']} {number(row['bic_gain'], '.0f')}" for row in ranked]
            yield f"What each part adds to the rest, in BIC points: {join(gains)}."

    def _on_parameters(self) -> Iterator[str]:
        unknown = [r["parameter"] for r in self.parameters if r["interval"] == "not identified"]
        if unknown:
            yield f"Not identified by the data: {listing(unknown, 6)}."
        on_bound = [row["parameter"] for row in self.parameters if row["at_bound"]]
        if names := [name for name in on_bound if name not in unknown]:
            yield f"On a bound, so known from one side only: {listing(names, 6)}."

    def _on_regression(self) -> Iterator[str]:
        row = self.results.rows("regression", self.subject)[0]
        if row["slopes_disagree"]:
            yield (
                f"The slope of duration on entropy is {row['slope']:.2f} ± {row['slope_se']:.2f} s "
                f"a bit, but {row['adjusted_slope']:.2f} ± {row['adjusted_slope_se']:.2f} when "
                "adjusted for route and training: the two disagree."
            )
