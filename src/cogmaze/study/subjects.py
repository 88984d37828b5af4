"""Every analysis and finding of each subject, as tables."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cogmaze.analysis import predictive
from cogmaze.analysis.behaviour import measure_behaviour
from cogmaze.analysis.patterns import longest_pattern
from cogmaze.analysis.predictive import SUCCESS, Curves
from cogmaze.analysis.regression import regress_duration_on_entropy
from cogmaze.analysis.timecourse import Timecourse
from cogmaze.data.subject import Subject
from cogmaze.engine.experiment import Experiment
from cogmaze.errors import CogmazeError
from cogmaze.inference.fitting import Fit
from cogmaze.inference.jobs import Runner
from cogmaze.models.model import Model
from cogmaze.study.contest import Contest
from cogmaze.study.doubts import raise_doubts
from cogmaze.study.evidence import list_rule_changes, trace_evidence
from cogmaze.study.free_runs import Effort, Yardstick, own_experiment, run_freely
from cogmaze.study.rivals import check_robustness, judge_reward, judge_rivals
from cogmaze.study.schema import findings_table
from cogmaze.study.thresholds import THRESHOLDS

Rows: TypeAlias = pd.DataFrame | list[dict[str, Any]]


def analyse_subjects(
    runner: Runner,
    contests: Mapping[Subject, Contest],
    fits: pd.DataFrame,
    baselines: pd.DataFrame,
    window: int,
    effort: Effort,
    seed: int,
) -> dict[str, pd.DataFrame]:
    """Return the tables that have rows for each subject. `contests` is by whole records."""
    experiments: dict[Subject, Experiment] = {}
    findings: dict[Subject, dict[str, Any]] = {s: {"subject": s.name} for s in contests}
    for subject, contest in contests.items():
        try:
            experiments[subject] = own_experiment(contest.winner.model.task, subject)
        except CogmazeError as error:
            findings[subject]["not_simulated"] = str(error)
    simulated = run_freely(runner, contests, experiments, effort, seed)

    parts: dict[str, dict[str, Rows]] = defaultdict(dict)
    fits_of, baselines_of = (dict(list(table.groupby("subject"))) for table in (fits, baselines))
    for n_done, (subject, contest) in enumerate(contests.items(), 1):
        found, own_fits, own_baselines = (
            findings[subject],
            fits_of[subject.name],
            baselines_of[subject.name],
        )
        n_sessions = np.count_nonzero(subject.scored_per_session[: len(contest.winner.by_session)])
        found |= raise_doubts(own_fits, own_baselines, int(n_sessions))
        found |= judge_rivals(contest, own_fits["support"]) | judge_reward(contest, own_baselines)
        found["sees_reward"] = contest.winner.model.sees_rewards
        yardstick = Yardstick(experiments.pop(subject), subject) if subject in experiments else None
        for name, rows in _analyse(subject, contest, yardstick, simulated[subject], found, window):
            parts[name] |= {subject.name: rows} if len(rows) else {}
        if runner.progress:
            runner.progress("Analysing", n_done, len(contests))
    tables = {name: _stack(each) for name, each in parts.items() if each}
    return {"findings": findings_table(findings.values())} | tables


def _stack(by_subject: Mapping[str, Any]) -> pd.DataFrame:
    """Join the subjects' rows. A table made of each one's few would cost more than they did."""
    parts = list(by_subject.values())
    table = (
        pd.DataFrame(chain(*parts))
        if isinstance(parts[0], list)
        else pd.concat(parts, ignore_index=True)
    )
    table = table.drop(columns="subject", errors="ignore")
    table.insert(0, "subject", pd.Index(list(by_subject)).repeat(list(map(len, parts))))
    return table


def _analyse(
    subject: Subject,
    contest: Contest,
    yardstick: Yardstick | None,
    runs: dict[Fit[Model], Curves],
    findings: dict[str, Any],
    window: int,
) -> Iterator[tuple[str, Rows]]:
    """Yield the subject's rows of each table, and add to its `findings`."""
    best = contest.winner
    task, course = best.model.task, Timecourse(best.model, best.values, subject)
    cycle, length = longest_pattern(subject, window)
    observed = predictive.trace_subject(task, subject)
    has_times = subject.timing != "none"
    yield "robustness", list(check_robustness(contest))
    yield "evidence", list(trace_evidence(subject, contest))
    yield "rule_changes", list(list_rule_changes(task, subject))
    yield "routes", course.routes
    yield "patterns", [{"pattern": ", ".join(task.route_names[r] for r in cycle), "length": length}]
    yield (
        "regression",
        [
            regress_duration_on_entropy(
                course.routes[subject.is_scored], has_times, THRESHOLDS.significance
            )
        ],
    )
    yield (
        "behaviour",
        [{"measure": m, "value": v} for m, v in measure_behaviour(task, subject).items()],
    )
    yield (
        "curves",
        predictive.tabulate_curves(task, subject, observed, course.expected, runs.get(best)),
    )
    if not yardstick:
        return
    findings |= yardstick.judge_improvement(findings.get("reward_matters"))
    yield "earnings", yardstick.tabulate(observed, runs.get(best))
    if best in runs:
        judged, in_shares = yardstick.judge_runs(observed, runs[best])
        findings |= judged
        yield "predictive", [{"model": best.model.name} | in_shares]
    middles = predictive.stage_middles(subject.n_scored)
    yield (
        "candidate_curves",
        [
            {"model": fit.model.name, "route_number": middle, "success": success}
            for fit in contest.listed
            if fit in runs
            for middle, success in zip(middles, runs[fit]["simulated"][SUCCESS], strict=False)
        ],
    )
