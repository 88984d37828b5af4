"""Running each subject's models through its own experiment, and judging animal and winner there."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cogmaze.analysis import predictive
from cogmaze.analysis.improvement import measure_improvement
from cogmaze.analysis.predictive import LATE, OVERALL, REWARD, SUCCESS, Curves
from cogmaze.analysis.schedule import compare_with_schedule
from cogmaze.arrays import Floats
from cogmaze.data.subject import Subject
from cogmaze.engine.experiment import Experiment, copy_experiment
from cogmaze.errors import CogmazeError
from cogmaze.inference.fitting import Fit
from cogmaze.inference.jobs import Job, Runner
from cogmaze.models.model import Model
from cogmaze.study.contest import Contest
from cogmaze.study.schema import MAX_SUBJECTS_DRAWN
from cogmaze.study.thresholds import THRESHOLDS
from cogmaze.task.task import Task

MAX_RIVALS = 12


class Effort(NamedTuple):
    """How many times each model runs."""

    winner: int
    rival: int


USUAL, QUICK = Effort(100, 10), Effort(39, 4)


def own_experiment(task: Task, subject: Subject) -> Experiment:
    """Return the experiment that a subject went through, unless the task describes another."""
    found = compare_with_schedule(task, subject)
    if found.p_value < THRESHOLDS.schedule_p:
        where = f'"{found.route}"' if found.route else "some routes"
        raise CogmazeError(
            f'The rewards logged for "{subject.name}" do not follow the reward rule of the task '
            f'"{task.name}": by the rule {where} would pay {found.expected:.0%} of '
            f"{found.n_routes:,} times, and the log has {found.observed:.0%}. Give your own rule "
            'in a task file, with the chances in columns if they change: probability = "p_left".'
        )
    return copy_experiment(task, subject)


def run_freely(
    runner: Runner,
    contests: Mapping[Subject, Contest],
    experiments: Mapping[Subject, Experiment],
    effort: Effort,
    seed: int,
) -> dict[Subject, dict[Fit[Model], Curves]]:
    """Simulate each winner, and the best fit of each of the leading candidates."""
    jobs = {}
    for i, (subject, experiment) in enumerate(experiments.items()):
        contest, leaders = contests[subject], {}  # type: tuple[Contest, dict[Model, Fit[Model]]]
        for fit in sorted((f for f in contest.listed if f.bic < np.inf), key=lambda f: f.bic):
            leaders.setdefault(contest.core(fit), fit)
        for fit in list(leaders.values())[: MAX_RIVALS if i < MAX_SUBJECTS_DRAWN else 1]:
            runs = (
                (predictive.commonest_routes(subject), effort.winner)
                if fit is contest.winner
                else ((), effort.rival)
            )
            arguments = fit.model, fit.values, *runs, experiment, seed
            label = f"{subject.name}, simulating {fit.model.name}"
            jobs[subject, fit] = Job(label, predictive.simulate_curves, arguments)
    simulated: dict[Subject, dict[Fit[Model], Curves]] = defaultdict(dict)
    for (subject, fit), found in zip(jobs, runner.run("Simulating", [*jobs.values()]), strict=True):
        if found:
            simulated[subject][fit] = {name: np.array(rows) for name, rows in found.items()}
    return simulated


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
        is_above, rises = (
            found["above_chance_p"] < THRESHOLDS.above_chance_p,
            found["rise_p"] < THRESHOLDS.rise_p,
        )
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
