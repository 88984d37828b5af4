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
from cogmaze.analysis.predictive import SUCCESS
from cogmaze.analysis.regression import regress_duration_on_entropy
from cogmaze.analysis.timecourse import Timecourse
from cogmaze.data.subject import Subject
from cogmaze.inference.jobs import Runner
from cogmaze.study.contest import Contest
from cogmaze.study.doubts import raise_doubts
from cogmaze.study.evidence import list_rule_changes, trace_evidence
from cogmaze.study.free_runs import Effort, FreeRuns, run_freely
from cogmaze.study.rivals import check_robustness, judge_reward, judge_rivals
from cogmaze.study.schema import findings_table
from cogmaze.study.thresholds import THRESHOLDS
from cogmaze.study.yardstick import Yardstick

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
    findings = []
    parts: dict[str, dict[str, Rows]] = defaultdict(dict)
    fits_of, baselines_of = (dict(list(table.groupby("subject"))) for table in (fits, baselines))
    for subject, runs in run_freely(runner, contests, effort, seed):
        name, contest = subject.name, contests[subject]
        n_sessions = np.count_nonzero(subject.scored_per_session[: len(contest.winner.by_session)])
        found: dict[str, Any] = {"subject": name, "not_simulated": runs.why_not}
        found |= raise_doubts(fits_of[name], baselines_of[name], int(n_sessions))
        found |= judge_rivals(contest, fits_of[name]["support"])
        found |= judge_reward(contest, baselines_of[name])
        found["sees_reward"] = contest.winner.model.sees_rewards
        findings.append(found)
        for table, rows in _analyse(subject, contest, runs, found, window):
            parts[table] |= {name: rows} if len(rows) else {}
    tables = {name: _stack(each) for name, each in parts.items() if each}
    return {"findings": findings_table(findings)} | tables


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
    free_runs: FreeRuns,
    findings: dict[str, Any],
    window: int,
) -> Iterator[tuple[str, Rows]]:
    """Yield the subject's rows of each table, and add to its `findings`."""
    best, runs = contest.winner, free_runs.curves
    task, course = best.model.task, Timecourse(best.model, best.values, subject)
    cycle, length = longest_pattern(subject, window)
    observed = predictive.trace_subject(task, subject)
    has_times = subject.timing != "none"
    yield "robustness", list(check_robustness(contest))
    yield "evidence", list(trace_evidence(subject, contest))
    yield "rule_changes", list(list_rule_changes(task, subject))
    yield "routes", course.routes
    yield "patterns", [{"pattern": ", ".join(task.route_names[r] for r in cycle), "length": length}]
    scored = course.routes[subject.is_scored]
    yield "regression", [regress_duration_on_entropy(scored, has_times, THRESHOLDS.significance)]
    measures = measure_behaviour(task, subject)
    yield "behaviour", [{"measure": name, "value": value} for name, value in measures.items()]
    curves = predictive.tabulate_curves(task, subject, observed, course.expected, runs.get(best))
    yield "curves", curves
    if not free_runs.experiment:
        return
    yardstick = Yardstick(free_runs.experiment, subject)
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
