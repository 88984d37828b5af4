"""Judging an animal and its winner against chance and the best policy, in its own experiment."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cogmaze.analysis import predictive
from cogmaze.analysis.improvement import measure_improvement
from cogmaze.analysis.predictive import LATE, OVERALL, REWARD, SUCCESS, Curves
from cogmaze.arrays import Floats
from cogmaze.data.subject import Subject
from cogmaze.engine.experiment import Experiment
from cogmaze.study.thresholds import THRESHOLDS


class Yardstick:
    """What chance and the best policy would earn on each route of a subject's own experiment."""

    def __init__(self, experiment: Experiment, subject: Subject) -> None:
        self.experiment, self.subject = experiment, subject
        self.chance, self.best = experiment.earnings()

    def judge_improvement(self, reward_matters: bool | None) -> dict[str, Any]:
        """Say whether the animal comes to earn more than chance, and did not from the start.

        A quick learner shows no rise, and its earnings alone cannot tell it from an animal that
        always liked the better way. Only then does it count whether reward explains its choices.
        """
        experiment, subject = self.experiment, self.subject
        earned, rule = experiment.earned(subject), experiment.form.context[subject.is_scored]
        trial = subject.episode[subject.scored] if experiment.task.is_carried else None
        found = measure_improvement(earned, self.chance, self.best, rule, trial)
        if not found:
            return {}
        is_above = found["above_chance_p"] < THRESHOLDS.above_chance_p
        rises = found["rise_p"] < THRESHOLDS.rise_p
        return found | {
            "above_chance": is_above,
            "rises": rises,
            "improves": is_above and (rises or reward_matters),
        }

    def judge_runs(self, observed: Floats, runs: Curves) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the findings on a winner's free runs, and the same in shares of routes."""
        subject, task = self.subject, self.experiment.task
        mean, low, high = runs["simulated"], runs["low"], runs["high"]
        sizes = np.abs(subject.reward[subject.reward != 0])
        gap = np.full((len(observed), 1), THRESHOLDS.negligible_gap)
        gap[REWARD] *= np.median(sizes) if len(sizes) else 1
        if task.maze.goals:
            # A reward takes a whole trial, so it is of a trial that the gap must be negligible.
            gap[: SUCCESS + 1] *= len(np.unique(subject.episode[subject.scored])) / subject.n_scored
        if task.is_carried:
            # In such short records any of several routes may leave its band by more than that gap,
            # so their bands are widened by Bonferroni's correction.
            wider = ndtri(1 - 0.025 / (len(observed) - SUCCESS - 1)) / ndtri(0.975)
            scale = np.where(np.arange(len(observed)) > SUCCESS, wider, 1)[:, None]
            low, high = (mean + scale * (end - mean) for end in (low, high))
        differs = (np.abs(observed - mean) > gap) & ((observed < low) | (observed > high))
        outside = differs[REWARD, :LATE].mean()
        chance = predictive.by_stage(self.chance)[0, LATE]
        lags = mean[REWARD, LATE] - chance < (observed[REWARD, LATE] - chance) / 2
        fails_to_learn = bool(lags and observed[REWARD, LATE] > max(high[REWARD, LATE], chance))
        agrees = not (
            differs[REWARD, OVERALL] or outside > THRESHOLDS.stages_outside or fails_to_learn
        )
        followed = zip(
            predictive.commonest_routes(subject), differs[SUCCESS + 1 :, OVERALL], strict=True
        )
        shared = {
            "stages_outside_band": outside,
            "routes_that_disagree": ", ".join(task.route_names[r] for r, flag in followed if flag),
            "fails_to_learn": fails_to_learn,
        }

        def figures(row: int, word: str) -> dict[str, float]:
            return {
                f"observed_{word}": observed[row, OVERALL],
                f"simulated_{word}": mean[row, OVERALL],
                "simulated_low": low[row, OVERALL],
                "simulated_high": high[row, OVERALL],
                f"observed_late_{word}": observed[row, LATE],
                f"simulated_late_{word}": mean[row, LATE],
            }

        in_reward: dict[str, Any] = {"reproduces": agrees and not shared["routes_that_disagree"]}
        in_reward |= figures(REWARD, "reward")
        in_shares: dict[str, Any] = figures(SUCCESS, "success")
        in_shares |= {"chance_success": self._chance_success(), "success_agrees": agrees}
        return in_reward | shared, in_shares | shared

    def _chance_success(self) -> float:
        """Return what chance would earn if every reward were 1."""
        world = self.experiment.world
        if np.array_equal(ones := (world.amounts > 0).astype(np.float64), world.amounts):
            return self.chance.mean()
        return replace(self.experiment, world=world._replace(amounts=ones)).earnings()[0].mean()

    def tabulate(self, observed: Floats, runs: Curves | None) -> pd.DataFrame:
        chance, best = predictive.by_stage(self.chance, self.best)[:, :LATE]
        bands = {
            n: runs[n][REWARD, :LATE] if runs else np.nan for n in ("simulated", "low", "high")
        }
        columns = {
            "route_number": predictive.stage_middles(self.subject.n_scored),
            "observed": observed[REWARD, :LATE],
        }
        return pd.DataFrame(columns | {"chance": chance, "best": best} | bands)
