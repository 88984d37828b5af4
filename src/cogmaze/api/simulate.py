"""Simulated subjects, as the tables that a lab would have."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cogmaze.api.options import Options, check_dataset
from cogmaze.api.recover import refuse_a_plan
from cogmaze.arrays import boundaries, ranges
from cogmaze.checksum import seed_for
from cogmaze.data.subject import Dataset, Subject
from cogmaze.engine.simulation import as_subject, run_freely
from cogmaze.engine.world import copy_experiment, plan_experiment
from cogmaze.errors import CogmazeError
from cogmaze.inference.fitting import fit_one
from cogmaze.rules.definition import RuleSource
from cogmaze.task.task import Task, load_task

MAX_ROUTES_IN_ALL = 10_000_000


def simulate(
    model: str,
    task: Task | str = "tmaze",
    *,
    values: Mapping[str, float] | None = None,
    like: Dataset | None = None,
    subjects: int = 1,
    sessions: int | None = None,
    routes: int | None = None,
    seed: int = 0,
    rules: Sequence[RuleSource] = (),
) -> pd.DataFrame:
    """Return a visit table (a trial table, for a task of trials) of simulated subjects.

    Its `simulated` column names the model, and marks any result from it as simulated.

    Parameters
    ----------
    model
        A name such as ``"Turns.DRL"``.
    values
        Parameter values. The others are fitted to each subject of `like`, or else at defaults.
    like
        Real subjects to copy: their task, sessions, counts of routes, and durations.
    subjects
        How many to simulate; with `like`, how many of each.
    task, sessions, routes
        Without `like`: the task, its sessions and the routes in each.
    """
    options = Options(rules=rules, fixed=values or {}, seed=seed)
    if like is not None:
        check_dataset(like)
        refuse_a_plan(sessions, routes)
    task = like.task if like else load_task(task)
    catalogue = options.catalogue(task)
    chosen = catalogue.model(model)
    catalogue.check_settings([chosen])

    if like is None:
        originals = {"sim": (plan_experiment(task, sessions, routes, seed), chosen.defaults)}
    else:
        originals = {
            f"{s.name}-sim": (
                copy_experiment(task, s),
                fit_one(chosen, s, "default", seed)["values"],
            )
            for s in like
        }
    n_routes = subjects * sum(len(experiment.context) for experiment, _ in originals.values())
    if not 0 < n_routes <= MAX_ROUTES_IN_ALL:
        raise CogmazeError(
            f"Simulate one subject or more, and {MAX_ROUTES_IN_ALL:,} routes at most."
        )
    tables = []
    for prefix, (experiment, parameters) in originals.items():
        for name in (f"{prefix}{number}" for number in range(1, subjects + 1)):
            run = run_freely(chosen, parameters, experiment, seed_for(seed, chosen.name, name))
            tables.append(_as_table(task, as_subject(run, experiment, name)))
    return pd.concat(tables, ignore_index=True).assign(simulated=chosen.name)


def _as_table(task: Task, subject: Subject) -> pd.DataFrame:
    piece, columns = (_trial_columns if task.file.trials else _visit_columns)(task, subject)
    contexts = pd.DataFrame(subject.contexts, columns=list(task.context_columns), dtype="str")
    labels = {
        "subject": subject.name,
        "session": pd.Index(subject.sessions)[subject.session[piece]],
    }
    table = pd.DataFrame(labels | columns)
    for name in contexts.columns.difference(table.columns, sort=False):
        table[name] = contexts[name].array.take(subject.context[piece])
    return table


def _trial_columns(task: Task, subject: Subject) -> tuple[np.ndarray, dict[str, object]]:
    trials = task.file.trials
    assert trials is not None
    columns: dict[str, object] = {
        trials.choice: pd.Index([route[1] for route in task.maze.routes])[subject.route],
        "reward": subject.reward.astype(np.int64),
    }
    if trials.cue:
        columns[trials.cue] = pd.Index(task.cues)[subject.cue]
    if subject.timing != "none":
        columns[trials.reaction_time] = subject.edge_duration.reshape(-1, 2).sum(axis=1)
    return subject.scored, columns


def _visit_columns(task: Task, subject: Subject) -> tuple[np.ndarray, dict[str, object]]:
    """Give each route a row for each node after its first; a session's first route, for all."""
    routes = task.maze.routes
    starts = boundaries([len(route) for route in routes])
    skipped = (np.diff(subject.session, prepend=-1) == 0).astype(np.int64)
    n_rows = np.diff(starts)[subject.route] - skipped
    place = ranges(starts[subject.route] + skipped, n_rows)
    is_edge = ~np.isin(place, starts)
    duration, reward = np.full(len(place), np.nan), np.zeros(len(place), dtype=np.int64)
    duration[is_edge], reward[is_edge] = subject.edge_duration, subject.edge_reward
    columns = {
        "node": pd.Index([node for route in routes for node in route])[place],
        **({} if subject.timing == "none" else {"duration": duration}),
        "reward": reward,
    }
    return np.repeat(subject.scored, n_rows), columns
