"""Every analysis and finding of each subject, as tables."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any, TypeAlias

import pandas as pd

from cogmaze.analysis import predictive
from cogmaze.analysis.behaviour import measure_behaviour
from cogmaze.analysis.patterns import longest_pattern
from cogmaze.analysis.predictive import SUCCESS
from cogmaze.analysis.regression import regress_duration_on_entropy
from cogmaze.analysis.standard_plots import tabulate_plot
from cogmaze.analysis.timecourse import Timecourse
from cogmaze.data.subject import Subject
from cogmaze.errors import CogmazeError
from cogmaze.inference.jobs import Runner
from cogmaze.study.claims.findings import sum_up
from cogmaze.study.claims.free_runs import Effort, FreeRuns, list_leaders, run_freely
from cogmaze.study.claims.question import QuestionClaims
from cogmaze.study.doubts import raise_doubts
from cogmaze.study.evidence import list_rule_changes, trace_evidence
from cogmaze.study.inquiry import Inquiry
from cogmaze.study.results.schema import BEHAVIOUR_COLUMNS, findings_table
from cogmaze.study.thresholds import THRESHOLDS

Rows: TypeAlias = pd.DataFrame | list[dict[str, Any]]


def analyse_subjects(
    runner: Runner,
    inquiries: Mapping[Subject, Inquiry],
    fits: pd.DataFrame,
    baselines: pd.DataFrame,
    question: QuestionClaims | None,
    window: int,
    effort: Effort,
    seed: int,
) -> dict[str, pd.DataFrame]:
    """Return the tables that have rows for each subject. `inquiries` is by whole records."""
    findings = []
    parts: dict[str, dict[str, Rows]] = defaultdict(dict)
    fits_of, baselines_of = (dict(list(table.groupby("subject"))) for table in (fits, baselines))
    for subject, runs in run_freely(runner, list_leaders(inquiries), effort, seed):
        name, inquiry = subject.name, inquiries[subject]
        found: dict[str, Any] = {"subject": name, "not_simulated": runs.why_not}
        found |= raise_doubts(fits_of[name], baselines_of[name])
        found |= sum_up(inquiry.claims)
        found["answer"] = question.answer(inquiry.verdicts) if question else ""
        found["converged"] = not inquiry.winner.headroom
        found["sees_reward"] = inquiry.winner.model.sees_rewards
        findings.append(found)
        for table, rows in _analyse(subject, inquiry, runs, found, window):
            parts[table] |= {name: rows} if len(rows) else {}
    tables = {name: _stack(each) for name, each in parts.items() if each}
    return {"findings": findings_table(findings)} | tables


def _stack(by_subject: Mapping[str, Any]) -> pd.DataFrame:
    """Join the subjects' rows into one table. Lists are joined first, since that is quicker."""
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
    inquiry: Inquiry,
    free_runs: FreeRuns,
    findings: dict[str, Any],
    window: int,
) -> Iterator[tuple[str, Rows]]:
    """Yield the subject's rows of each table, and add to its `findings`."""
    best, runs = inquiry.winner, free_runs.curves
    task, course = best.model.task, Timecourse(best.model, best.values, subject)
    yield "routes", course.routes
    if task.assay:
        return
    cycle, length = longest_pattern(subject, window)
    observed = predictive.trace_subject(task, subject)
    has_times = subject.timing != "none"
    yield "evidence", list(trace_evidence(subject, inquiry))
    yield "rule_changes", list(list_rule_changes(task, subject))
    yield "patterns", [{"pattern": ", ".join(task.route_names[r] for r in cycle), "length": length}]
    scored = course.routes[subject.is_scored]
    yield "regression", [regress_duration_on_entropy(scored, has_times, THRESHOLDS.significance)]
    for name, value in measure_behaviour(task, subject).items():
        findings[BEHAVIOUR_COLUMNS[name]] = value
    curves = predictive.tabulate_curves(task, subject, observed, course.expected, runs.get(best))
    if earnings := free_runs.earnings:
        curves = pd.concat([curves, earnings.tabulate(observed, runs.get(best))])
    yield "curves", curves
    if task.file.question and (plot := task.file.question.plot):
        # Without a reward rule that fits the log, no route is known to be correct.
        with suppress(CogmazeError):
            yield "standard_plot", tabulate_plot(plot, best.model, best.values, subject)
    if not earnings:
        return
    findings |= earnings.judge_improvement(findings.get("reward_matters", False))
    findings |= free_runs.findings
    middles = predictive.stage_middles(subject.n_scored)
    yield (
        "candidate_curves",
        [
            {"model": fit.model.name, "route_number": middle, "success": success}
            for fit in inquiry.listed
            if fit in runs
            for middle, success in zip(middles, runs[fit]["simulated"][SUCCESS], strict=False)
        ],
    )
