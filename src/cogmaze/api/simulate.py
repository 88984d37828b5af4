"""Simulated subjects, as the tables that a lab would have."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cogmaze.api.recover import refuse_a_plan
from cogmaze.arrays import Floats, boundaries, ranges
from cogmaze.checksum import seed_for
from cogmaze.data.subject import Dataset, Subject
from cogmaze.engine.experiment import plan_experiment
from cogmaze.engine.simulation import wanderers
from cogmaze.errors import CogmazeError
from cogmaze.inference.fitting import fit_model
from cogmaze.inference.optimise import maximise
from cogmaze.models.checks import check_settings
from cogmaze.models.model import Model
from cogmaze.rules.library import RuleSource
from cogmaze.study.free_runs import own_experiment
from cogmaze.study.options import Options, check_dataset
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
        Real subjects to copy: their task, sessions, counts of routes, durations and amounts.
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
    catalogue = options.catalogue(task, like)
    chosen = catalogue.model(model)
    if like is None:
        plan = plan_experiment(task, sessions, routes, seed)
        check_settings(catalogue, [chosen], wanderers(plan))
        originals = {"sim": (plan, chosen.defaults)}
    else:
        check_settings(catalogue, [chosen], like)
        originals = {
            f"{s.name}-sim": (own_experiment(task, s), fit_model(chosen, s, maximise, seed).values)
            for s in like
        }
    n_routes = subjects * sum(experiment.form.n_routes for experiment, _ in originals.values())
    if not 0 < n_routes <= MAX_ROUTES_IN_ALL:
        raise CogmazeError(
            f"Simulate one subject or more, and {MAX_ROUTES_IN_ALL:,} routes at most."
        )
    tables = []
    for prefix, (experiment, parameters) in originals.items():
        simulator = chosen.simulator(parameters, experiment)
        for name in (f"{prefix}{number}" for number in range(1, subjects + 1)):
            tables.append(
                _as_table(chosen, simulator.subject(seed_for(seed, chosen.name, name)), name)
            )
    return pd.concat(tables, ignore_index=True).assign(simulated=chosen.name)


def _as_table(model: Model, subject: Subject, name: str) -> pd.DataFrame:
    task = model.task
    piece, columns = (_trial_columns if task.file.trials else _visit_columns)(task, subject)
    labels = {"subject": name, "session": pd.Index(subject.sessions)[subject.session[piece]]}
    table = pd.DataFrame(labels | columns)
    for column in (*task.context_columns, *model.agent.columns):
        if column not in table:
            codes, cells = subject.column(task, column)
            table[column] = pd.array(cells, dtype="str").take(codes[piece])
    return table


def _as_logged(subject: Subject, reward: Floats) -> np.ndarray:
    """Return rewards in the log's own unit, and as whole numbers if they all are."""
    amounts = (reward * subject.reward_unit).round(12)
    return amounts if (amounts % 1).any() else amounts.astype(np.int64)


def _trial_columns(task: Task, subject: Subject) -> tuple[np.ndarray, dict[str, object]]:
    trials = task.file.trials
    assert trials is not None
    columns: dict[str, object] = {
        trials.choice: pd.Index([route[1] for route in task.maze.routes])[subject.route],
        "reward": _as_logged(subject, subject.reward),
    }
    if trials.cue:
        columns[trials.cue] = pd.Index(task.cues)[subject.cue]
    if subject.timing != "none":
        columns[trials.reaction_time] = subject.edge_duration.reshape(-1, 2).sum(axis=1)
    return subject.regular, columns


def _visit_columns(task: Task, subject: Subject) -> tuple[np.ndarray, dict[str, object]]:
    """Give each route a row for each node after its first; a session's first route, for all."""
    routes = task.maze.routes
    starts = boundaries([len(route) for route in routes])
    skipped = (np.diff(subject.session, prepend=-1) == 0).astype(np.int64)
    n_rows = np.diff(starts)[subject.route] - skipped
    place = ranges(starts[subject.route] + skipped, n_rows)
    is_edge = ~np.isin(place, starts)
    duration, reward = np.full(len(place), np.nan), np.zeros(len(place))
    duration[is_edge], reward[is_edge] = subject.edge_duration, subject.edge_reward
    columns = {
        "node": pd.Index([node for route in routes for node in route])[place],
        **({} if subject.timing == "none" else {"duration": duration}),
        "reward": _as_logged(subject, reward),
    }
    return np.repeat(subject.regular, n_rows), columns
