"""Each trial's usual measures in a water maze, a Barnes maze or spontaneous alternation.

They are taken from the rows as they were logged, since re-entries and trials with no move are part
of no route. A measure that the table itself gives, as a converted track's does, is kept.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from scipy.special import bdtrc

from cogmaze.arrays import Floats, Ints
from cogmaze.data.diagnostics import Diagnostics, quote
from cogmaze.data.paths import QUADRANTS, measure_path, measure_probe
from cogmaze.data.pieces import LOST, Visits, is_feeder
from cogmaze.data.subject import Subject, Timing
from cogmaze.data.tables.table import ParsedTable
from cogmaze.errors import listing
from cogmaze.task.arena import CENTRE, GOAL, PROBE
from cogmaze.task.names import says_yes
from cogmaze.task.numbers import read_number
from cogmaze.task.probes import describe_probes
from cogmaze.task.task import Task

LOGGED = ("latency", "reached", "path_length", "speed", "near_wall", *QUADRANTS, "crossings")
FEWEST_TRIALS = 4
MOVES_PER_HOLE = 20
"""A study with this many moves per hole is expected to have tried every hole of a Barnes maze."""

Trial = dict[str, Any]


def measure_trials(
    task: Task,
    visits: Visits,
    timing: Timing,
    contexts: Sequence[tuple[str, ...]],
    tables: dict[str, ParsedTable],
    diagnostics: Diagnostics,
) -> tuple[Trial, ...]:
    """Return a row for each of one subject's trials. `tables` has each session's, by its label."""
    trials, sessions = [], list(tables)
    for rows in np.split(np.arange(len(visits.node)), np.flatnonzero(visits.is_put)[1:]):
        own = visits[rows]
        session = sessions[own.session[0]]
        table = tables[session]
        header = table.headers.get(task.file.carried or "", "")
        trial: Trial = {"session": session, "trial": next(iter(_cells(table, header, own)), "1")}
        trial |= {"first_row": int(own.row[0]), "last_row": int(own.row[-1])}
        if not task.arena:
            trials.append(trial | measure_alternation(own.node[is_feeder(own.node, task.maze)]))
            continue
        goal, probe = contexts[own.context[-1]]
        if len(set(own.context.tolist())) > 1:
            cause = (
                f"the {GOAL} or the {PROBE} changes within this trial. Give one for all its rows."
            )
            diagnostics.problem_at(table.origin, own.row[:1], cause)
            continue
        if goal not in task.maze.index:
            cause = (
                f"this trial's {GOAL} is {quote(goal)}, which is no node of the task. Give its "
                f"place; in a probe, where it was, with 1 in a column {PROBE}."
            )
            diagnostics.problem_at(table.origin, own.row[:1], cause)
            continue
        trial |= {GOAL: goal, PROBE: says_yes(probe)}
        trial |= _measure_search(task, own, _clock(own, timing), goal, trial[PROBE])
        trials.append(trial | _logged_measures(table, own))
    return tuple(trials)


def measure_alternation(arms: Ints) -> Trial:
    """Return the share of runs of three entries that take in all three arms, and its chance level.

    With re-entries of the same arm merged, chance is a half for any animal. With all entries
    counted, it is half of the runs that have no re-entry: 2/9 if all three arms are equally likely.
    """
    distinct = np.array([arm for arm, _ in groupby(arms.tolist())], np.int64)
    n_runs = max(len(distinct) - 2, 0)
    n_alternations = int((distinct[2:] != distinct[:-2]).sum())
    has_no_reentry = (arms[2:] != arms[1:-1]) & (arms[1:-1] != arms[:-2])
    found = {"entries": len(arms), "reentries": len(arms) - len(distinct)}
    if not n_runs:
        return found
    return found | {
        "alternations": n_alternations,
        "alternation": n_alternations / n_runs,
        "chance": 0.5,
        # P(X >= n_alternations), for X ~ Binomial(n_runs, 1/2).
        "p_above_chance": float(bdtrc(n_alternations - 1, n_runs, 0.5)),
        "alternation_all_entries": float((has_no_reentry & (arms[2:] != arms[:-2])).mean()),
        "chance_all_entries": float(has_no_reentry.mean() / 2),
    }


def _measure_search(task: Task, visits: Visits, clock: Floats, goal: str, probe: bool) -> Trial:
    """Return one trial's measures, from the nodes visited and their times in `clock`.

    The latency runs to the first visit to the goal in a Barnes maze or a probe. Otherwise, or if
    the goal is never visited, it runs to the trial's last row.
    """
    arena = task.arena
    assert arena
    is_seen = visits.node != LOST
    nodes = [task.maze.nodes[i] for i in visits.node[is_seen]]
    clock = clock[is_seen]
    if not nodes:
        return {}
    end = nodes.index(goal) if goal in nodes and (arena.has_holes or probe) else len(nodes) - 1
    found: Trial = {"reached": nodes[end] == goal, "latency": float(clock[end] - clock[0])}
    if arena.has_holes:
        tried = [node for node, _ in groupby(nodes[: end + 1])][1:]
        return found | {"errors": sum(node not in (goal, CENTRE) for node in tried)}
    xy = np.array([arena.points[node] for node in nodes])
    found |= measure_path(task, clock, xy)
    if probe:
        found |= measure_probe(task, arena.zones[goal], clock, xy)
    return found


def _clock(visits: Visits, timing: Timing) -> Floats:
    """Return the time of each visit: its arrival, or else the sum of the durations so far."""
    if timing == "durations" and np.isnan(visits.arrival).all():
        return np.append(0, visits.duration[1:].cumsum())
    return visits.arrival


def _cells(table: ParsedTable, header: str, visits: Visits) -> list[str]:
    """Return the distinct cells of a column on the rows of these visits, without blanks."""
    if (column := table.attributes.get(header.strip().casefold())) is None:
        return []
    codes, labels = column
    lines = table.origin.lines
    used = np.unique(codes[np.searchsorted(lines, visits.row.astype(lines.dtype))])
    return [labels[code] for code in used if labels[code]]


def _logged_measures(table: ParsedTable, visits: Visits) -> Trial:
    """Return the measures for which the table itself gives one number in this trial."""
    found: Trial = {}
    for name in LOGGED:
        cells = _cells(table, name, visits)
        if len(cells) == 1 and (number := read_number(cells[0])) is not None:
            found[name] = bool(number) if name == "reached" else number
    return found


def check_holes(task: Task, subjects: Sequence[Subject], diagnostics: Diagnostics) -> None:
    """Report signs that a log has other holes, or other goals, than the task's Barnes maze."""
    holes = [node for node in task.maze.feeders if node != CENTRE]
    ends = np.concatenate([subject.end[subject.regular] for subject in subjects])
    unvisited = [hole for i, hole in enumerate(holes) if i not in ends]
    if unvisited and len(ends) >= MOVES_PER_HOLE * len(holes):
        diagnostics.problem(
            f"No animal ever tries the holes {listing(unvisited, 6)}. If the maze has fewer than "
            f'{len(holes)}, write a task file with base = "barnes" and '
            f"holes = {len(holes) - len(unvisited)}."
        )
    for subject in subjects:
        trials = [trial for trial in subject.trials if not trial[PROBE]]
        last_routes = subject.regular[subject.ends_episode[subject.regular]]
        if not len(last_routes):
            continue
        hole, count = Counter(subject.end[last_routes].tolist()).most_common(1)[0]
        is_missed = 2 * sum(holes[hole] == trial[GOAL] for trial in trials) < count
        if is_missed and count >= max(FEWEST_TRIALS, 0.4 * len(trials)):
            diagnostics.problem(
                f'{count} trials of subject "{subject.name}" end at hole {holes[hole]}, which is '
                f"not their goal. Give each trial's escape hole in a column {GOAL}."
            )
    probes = [(t["session"], t["trial"]) for each in subjects for t in each.trials if t[PROBE]]
    if probes:
        diagnostics.note(describe_probes(probes))
    if not any(task.maze.index[CENTRE] in subject.start for subject in subjects):
        diagnostics.note(
            "A trial's first row is where the animal was put, and is not an error. If it was put "
            f"in the middle, begin each trial with a row for the node {CENTRE}."
        )
