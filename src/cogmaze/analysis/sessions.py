"""Each animal's measures in each session, with the phases and any conditions kept apart."""

import math
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from itertools import groupby

import numpy as np
import pandas as pd

from cogmaze.analysis import behaviour, phases
from cogmaze.analysis.improvement import rules_last
from cogmaze.analysis.phases import PHASE, STAGE
from cogmaze.analysis.predictive import EARNED
from cogmaze.analysis.states import StateCourse
from cogmaze.data.records.assays import GOAL_NODE
from cogmaze.data.subject import Subject, count_changes
from cogmaze.engine.variation import Variation
from cogmaze.task.arena import CUED, PROBE
from cogmaze.task.probes import names_a_probe
from cogmaze.task.task import Task
from cogmaze.terms import (
    COUNTS,
    CRITERION,
    CRITERION_TRIALS,
    ERRORS,
    LEADS,
    OF_PROBES,
    OF_TRAINING,
    REFERENCE_ERRORS,
    SHARE,
    SUCCESS_RATE,
    TIME_PER_ROUTE,
)

MOST_STAGES = 30
"""A phase of more sessions is compared in blocks of them."""


class Units:
    """The trials of an assay, or else the pieces of a record, which sessions are made of.

    Attributes
    ----------
    labels
        For each: `subject`, `session`, `session_number`, `phase`, `stage`, `trial`, its `weight`
        in routes, and `progress` through that animal's phase from 0 to 1.
    values
        Its value of each measure.
    levels
        Its level in each column of conditions.
    phases
        In the order in which most animals began them.
    stage_word
        What a stage is: a session, a block of them or, in an assay of one session, a trial.
    are_practice
        Whether a session's count of them is only how much the animal practised, and no outcome.
    """

    def __init__(
        self,
        subjects: Sequence[Subject],
        labels: pd.DataFrame,
        values: pd.DataFrame,
        levels: pd.DataFrame,
        counts_trials: bool = False,
        are_practice: bool = False,
    ) -> None:
        self.are_practice = are_practice
        self.values = values.dropna(axis="columns", how="all")
        self.levels = levels
        numbers = phases.number_sessions([subject.sessions for subject in subjects])
        number_of = {}
        for subject, own in zip(subjects, numbers, strict=True):
            for session, number in zip(subject.sessions, own, strict=True):
                number_of[subject.name, session] = number
        sessions = labels[["subject", "session", PHASE]].drop_duplicates()
        pairs = zip(sessions["subject"], sessions["session"], strict=True)
        sessions["session_number"] = [number_of[pair] for pair in pairs]
        sessions[STAGE] = phases.line_up(sessions)
        self.labels = labels.merge(sessions, how="left")

        in_phase = self.labels.groupby(["subject", PHASE])[STAGE]
        self.labels["progress"] = (in_phase.cumcount() + 0.5) / in_phase.transform("size")
        # Phases are put in the order in which the median animal began them.
        position = self.labels.groupby("subject").cumcount()
        when = pd.DataFrame({"session": self.labels["session_number"], "position": position})
        beginnings = when.groupby([self.labels[PHASE], self.labels["subject"]]).min()
        order = beginnings.groupby(level=0).median().sort_values(["session", "position"])
        self.phases = list(order.index)

        self.stage_word = "session"
        if counts_trials and self._count_stages() == 1 and in_phase.size().max() > 1:
            self._take_trials_as_stages()
        if self._count_stages() > MOST_STAGES:
            self._merge_stages_into_blocks()

    def _count_stages(self) -> int:
        """Return the number of stages in the phase that has most."""
        return int(self.labels.groupby(PHASE)[STAGE].nunique().max())

    def _take_trials_as_stages(self) -> None:
        self.stage_word = "trial"
        self.labels[STAGE] = self.labels.groupby(["subject", PHASE]).cumcount() + 1

    def _merge_stages_into_blocks(self) -> None:
        self.stage_word = "block"
        per_block = math.ceil(self._count_stages() / MOST_STAGES)
        rank = self.labels.groupby(PHASE)[STAGE].rank("dense").astype(np.int64) - 1
        self.labels[STAGE] = rank // per_block + 1

    def means(self, by: Sequence[str], conditions: Sequence[str] = ()) -> pd.DataFrame:
        """Return each measure over the units that share some labels and conditions.

        It is a plain mean, with three exceptions: a time is a median, a strategy's share is
        weighted by moves, and a count is a total for each trial or session.
        """
        keys = [self.labels[name] for name in by] + [self.levels[name] for name in conditions]
        values = self.values
        grouped = values.groupby(keys, sort=False)
        means = grouped.mean()
        if TIME_PER_ROUTE in values:
            # One long pause would decide a mean.
            means[TIME_PER_ROUTE] = grouped[TIME_PER_ROUTE].median()
        # A trial's share is of its moves, so a long trial weighs more.
        shares = values.filter(regex=f"{SHARE}$")
        weight = self.labels["weight"]
        if shares.shape[1]:
            weighed = shares.mul(weight, axis=0).groupby(keys, sort=False).sum()
            total = shares.notna().mul(weight, axis=0).groupby(keys, sort=False).sum()
            means[list(shares)] = weighed / total
        if counts := [name for name in COUNTS if name in values]:
            n_trials = self.labels["trial"].groupby(keys, sort=False).nunique()
            means[counts] = grouped[counts].sum(min_count=1).div(n_trials, axis=0)
        return behaviour.with_effects_on_staying(means)

    def at_equal_practice(self, phase: str, stretch: int, n_stages: int) -> pd.DataFrame:
        """Return each subject's measures in equal parts of the first so many units of a phase."""
        position = self.labels.groupby(["subject", PHASE]).cumcount()
        is_kept = (self.labels[PHASE] == phase) & (position < stretch)
        part = position * n_stages // stretch
        parts = copy(self)
        parts.labels = self.labels.assign(**{STAGE: part}, trial=part)[is_kept]
        parts.values = self.values[is_kept]
        return parts.means(["subject", STAGE])

    def table(self) -> pd.DataFrame:
        """Return `sessions.csv`."""
        by = ["subject", "session", "session_number", PHASE, STAGE]
        conditions = [name for name in self.levels if name not in by]
        if self.stage_word == "trial":
            by.remove(STAGE)
        means = self.means(by, conditions)
        measures = means.loc[:, ~means.columns.str.endswith(LEADS)]
        # A column of conditions may be called as a measure is, such as "speed".
        names = [f"{name}_logged" if name in measures else name for name in conditions]
        return measures.rename_axis([*by, *names]).reset_index()


def units_of_trials(
    task: Task,
    subjects: Sequence[Subject],
    trials: pd.DataFrame,
    conditions: Sequence[Variation],
    own_measures: Sequence[str] = (),
) -> Units:
    """Return the units in a table of trials. It has the task's measures, or else the user's own."""
    weight = trials.get("moves", 1)
    labels = trials[["subject", "session"]].assign(trial=trials.index, weight=weight)
    marks = pd.DataFrame({"aside": "", "rule": ""}, trials.index)
    if GOAL_NODE in trials:
        marks["rule"] = trials[GOAL_NODE]
        marks.loc[trials[CUED], "aside"] = phases.CUED
        marks.loc[trials[PROBE], "aside"] = phases.PROBE
    if PHASE in trials and all(each.column != PHASE for each in conditions):
        marks[PHASE] = trials[PHASE]
    marks["rule_number"] = _number_rules(labels["subject"], marks)
    later = [f"reversal {n}" for n in range(2, marks["rule_number"].max() + 1)]
    labels[PHASE] = phases.name_phases(marks, ["acquisition", "reversal", *later])

    if own_measures:
        values = trials[list(own_measures)]
    else:
        values = _usual_measures(task, trials, marks["aside"] == phases.PROBE)
    levels = pd.DataFrame(index=trials.index)
    for condition in conditions:
        cells = trials.get(f"{condition.column}_logged", trials.get(condition.column))
        if cells is not None:
            named = {cell: condition.levels[condition.find(str(cell))] for cell in cells.unique()}
            levels[condition.column] = cells.map(named).mask(cells == "", "")
    return Units(subjects, labels, values, levels, counts_trials=GOAL_NODE in trials)


def _usual_measures(task: Task, trials: pd.DataFrame, is_probe: pd.Series) -> pd.DataFrame:
    """Return the measures of training, and on other rows those of probes."""
    of_states = [name for name in trials if name.endswith((SHARE, LEADS))]
    names = list(dict.fromkeys([*OF_TRAINING, *OF_PROBES, *of_states]))
    values = trials.reindex(columns=names).astype(float)
    # With no hole to escape into, a mouse is still judged by how it first comes to the place.
    of_probes = [*OF_PROBES, *(("errors", "latency") if task.file.holes else ())]
    values.loc[is_probe, [name for name in names if name not in of_probes]] = np.nan
    values.loc[~is_probe, [name for name in OF_PROBES if name not in OF_TRAINING]] = np.nan
    return values


def units_of_routes(
    task: Task,
    subjects: Sequence[Subject],
    courses: Mapping[str, StateCourse],
    conditions: Sequence[Variation],
) -> Units:
    """Return the pieces of all the records, with the shares of any states that all have."""
    has_phases = all(each.column != PHASE for each in conditions)
    labels = _join(_label_pieces(task, subject, has_phases) for subject in subjects)
    labels["rule_number"] = _number_rules(labels["subject"], labels)
    names = [f"rule {n + 1}" for n in range(labels["rule_number"].max() + 1)]
    labels[PHASE] = phases.name_phases(labels, names)

    values = _join(_measure(task, subject, courses.get(subject.name)) for subject in subjects)
    if not any(subject.reward.any() for subject in subjects):
        of_rewards = [SUCCESS_RATE, EARNED, ERRORS, REFERENCE_ERRORS]
        values = values.drop(columns=[*of_rewards, CRITERION], errors="ignore")
    levels = _join(
        {each.column: np.take(each.levels, each.by_piece(task, subject)) for each in conditions}
        for subject in subjects
    )
    kept = ["subject", "session", PHASE, "trial", "weight"]
    return Units(subjects, labels[kept], values, levels, are_practice=not task.is_carried)


def _join(parts: Iterator[dict[str, np.ndarray]]) -> pd.DataFrame:
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True)


def _label_pieces(task: Task, subject: Subject, has_phases: bool) -> dict[str, np.ndarray]:
    are_probes = np.array([any(map(names_a_probe, cells)) for cells in subject.contexts])
    labels = {
        "subject": np.full(len(subject.route), subject.name),
        "session": np.take(subject.sessions, subject.session),
        "trial": subject.episode if task.is_carried else subject.session,
        "weight": np.ones(len(subject.route)),
        "rule": np.array([" ".join(cells) for cells in subject.contexts])[subject.context],
        "aside": np.where(are_probes[subject.context], phases.PROBE, ""),
    }
    if has_phases and PHASE in subject.column_names(task):
        codes, names = subject.column(task, PHASE)
        labels[PHASE] = np.take(names, codes)
    return labels


def _measure(task: Task, subject: Subject, course: StateCourse | None) -> dict[str, np.ndarray]:
    measures = behaviour.measure_pieces(task, subject)
    block = count_changes(subject.context)
    if block.any() and rules_last(block, CRITERION_TRIALS):
        measures[CRITERION] = behaviour.count_to_criterion(task, subject, block)
    if course:
        for name, probabilities in zip(course.names, course.probabilities.T, strict=True):
            measures[name + SHARE] = np.full(len(subject.route), np.nan)
            measures[name + SHARE][subject.scored] = probabilities[subject.is_scored]
    return measures


def _number_rules(subject: pd.Series, marks: pd.DataFrame) -> pd.Series:
    """Return the number of the reward `rule` in force. What is set `aside` has the last one."""
    ordinary = marks["rule"][marks["aside"] == ""]
    if ordinary.empty:
        return pd.Series(0, marks.index)
    rules_of_each = []
    lengths = []
    for _, own in ordinary.groupby(subject, sort=False):
        runs = [(rule, len(list(run))) for rule, run in groupby(own)]
        rules_of_each.append([rule for rule, _ in runs])
        lengths += [length for _, length in runs]
    numbers = phases.number_rules(rules_of_each)
    number = pd.Series(np.repeat(np.concatenate(numbers), lengths), ordinary.index)
    return number.reindex(marks.index).groupby(subject).ffill().fillna(0).astype(np.int64)
