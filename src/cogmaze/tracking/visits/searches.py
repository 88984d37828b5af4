"""A tracked trial in an arena: where its goal was, when it ended, and its usual measures."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cogmaze.arrays import Floats
from cogmaze.data.diagnostics import Diagnostics, quote
from cogmaze.data.paths import measure_path, measure_probe, step_lengths
from cogmaze.errors import CogmazeError, listing
from cogmaze.task.arena import CENTRE, FIRST_GOAL, GOAL, PROBE, Arena
from cogmaze.task.levels import loose_level
from cogmaze.task.probes import describe_probes, names_no_goal
from cogmaze.task.task import Task
from cogmaze.task.zones import Point, Zone
from cogmaze.tracking.visits.handling import SHORTEST_HANDLING
from cogmaze.tracking.visits.recording import Recording
from cogmaze.tracking.visits.stays import Stays

# Distances are shares of the arena's radius.
BEYOND_WALL = 0.1
NEAR_WALL = 0.25
FAR_FROM_GOAL = 0.5

MOST_OUTSIDE = 0.05
"""The largest share of points that may lie more than `BEYOND_WALL` outside the arena."""
FEWEST_TRIALS = 3
ENDED_EARLY = 0.8
"""A trial shorter than this share of the longest was stopped because the goal was found."""


@dataclass(frozen=True)
class Search:
    """One trial, as far as its goal.

    Attributes
    ----------
    stays
        Its visits.
    columns
        The goal's node, and whether this is a probe.
    measures
        Its latency, the length of its path and so on.
    goes_on
        Whether the animal went far from the goal again, once it had reached it.
    last_point, duration
        Where and when its track ends.
    """

    stays: Stays
    columns: dict[str, object]
    measures: dict[str, float] = field(default_factory=dict)
    goes_on: bool = False
    last_point: Point | None = None
    duration: float = 0.0


def hold_goal(cells: Mapping[str, str], last_goal: str) -> dict[str, str]:
    """Return a track's cells, with `last_goal` as the goal if they name none.

    A goal such as "none" or "removed" also marks the trial as a probe.
    """
    if names_no_goal(cells.get(GOAL, "")):
        return {**cells, GOAL: last_goal, PROBE: "1"}
    return {**cells, GOAL: cells.get(GOAL) or last_goal}


def find_goal(task: Task, cells: Mapping[str, str], sessions: Sequence[str]) -> Zone:
    """Return the goal that a track's column names, or else the latest one named for a session.

    `sessions` are the subject's labels so far, ending with this one.
    """
    arena = task.arena
    assert arena
    goals = {loose_level(name): goal for name, goal in arena.goals.items()}
    if not (name := cells.get(GOAL)):
        begun = (goals[each] for each in map(loose_level, sessions[::-1]) if each in goals)
        return next(begun, arena.goals[FIRST_GOAL])
    holes = {node: zone for node, zone in arena.zones.items() if arena.has_holes and node != CENTRE}
    if not (goal := (holes | goals).get(loose_level(name))):
        raise CogmazeError(
            f"its goal is {quote(name)}, but the task has only {listing([*arena.goals, *holes])}. "
            "Add it under [arena.goals], with its centre and radius."
        )
    return goal


def follow_search(task: Task, recording: Recording, goal: Zone, probe: bool) -> Search:
    """Cut a trial where it reaches its goal, unless it is a probe, and measure its track."""
    arena = task.arena
    assert arena
    node = arena.node_at(goal)
    stays = recording.stays
    time, xy = recording.time, recording.xy
    is_long_gap = np.diff(time) >= SHORTEST_HANDLING
    is_carried = is_long_gap & (step_lengths(xy) > FAR_FROM_GOAL * arena.radius)
    if is_carried.any() and "trial" not in recording.names:
        raise CogmazeError(
            f"the animal vanishes at {time[is_carried.argmax()]:g} s and turns up elsewhere, as "
            "between trials. Add a column trial, or give each trial a file and use {trial} in "
            "--pattern."
        )
    columns: dict[str, object] = {GOAL: node, PROBE: int(probe)}
    if arena.has_holes:
        stays = _from_the_centre(task, stays, recording.began)
        arrivals = stays.arrival[stays.node == task.maze.index[node]]
    else:
        arrivals = time[goal.depth(xy) >= 0]
    end = arrivals[0] if len(arrivals) and not probe else np.inf
    stays = stays[stays.arrival <= end]
    is_kept = time <= end
    if not (is_kept.any() and task.zones):
        return Search(stays, columns)
    measures = {"reached": float(len(arrivals) > 0)}
    measures["latency"] = (arrivals[0] if len(arrivals) else recording.ended) - recording.began
    measures |= measure_path(task, time[is_kept], xy[is_kept])
    if probe:
        measures |= measure_probe(task, goal, time, xy)
    goes_on = bool((goal.depth(xy[~is_kept]) < -FAR_FROM_GOAL * arena.radius).any())
    duration = recording.ended - recording.began
    return Search(stays, columns, measures, goes_on, tuple(xy[-1]), duration)


def _from_the_centre(task: Task, stays: Stays, start: float) -> Stays:
    """Return a Barnes maze's stays at holes, after one stay at the centre at time `start`."""
    centre = task.maze.index[CENTRE]
    holes = stays[stays.node != centre].merged()
    if np.isinf(start):
        return holes
    times = (np.append(start, each) for each in (holes.arrival, holes.departure))
    return Stays(np.append(centre, holes.node), *times)


def check_outline(arena: Arena, xy: Floats, source: str) -> None:
    """Refuse an outline that does not fit the tracks, as when a diameter is given as the radius."""
    if not len(xy):
        return
    depth = arena.depth(xy) / arena.radius
    (left, bottom), (right, top) = np.quantile(xy, [0.001, 0.999], axis=0)
    if (outside := (depth < -BEYOND_WALL).mean()) > MOST_OUTSIDE:
        cause = f"{outside:.0%} of the tracks' points lie outside the arena"
    elif depth.min() > NEAR_WALL and not arena.has_holes:
        cause = "no track ever comes near the arena's wall, as when a diameter is given as radius"
    else:
        return
    raise CogmazeError(
        f"{source}, arena: {cause}. They run from {left:.4g} to {right:.4g} in x, and from "
        f"{bottom:.4g} to {top:.4g} in y. Check it with cogmaze task show TASK --over FILE."
    )


def check_goals(
    task: Task, searches: Sequence[tuple[str, str, Search]], diagnostics: Diagnostics
) -> None:
    """Report a goal that has moved, or a probe, that the task does not know of.

    Each search comes with the label of its session and of its trial.
    """
    assert task.arena
    training = [
        (session, trial, search)
        for session, trial, search in searches
        if search.measures and not search.columns[PROBE]
    ]
    if probes := [(session, trial) for session, trial, search in searches if search.columns[PROBE]]:
        diagnostics.note(describe_probes(probes))
    _check_for_moved_goals(training, diagnostics)
    if not task.arena.has_holes:
        _check_for_probes(training, diagnostics)
    if count := sum(search.goes_on for _, _, search in training):
        diagnostics.note(
            f"Tracks that go on after reaching the goal, and are cut there: {count:,}. If any is a "
            "probe, list it under probes in [arena]."
        )


def _check_for_moved_goals(
    training: Sequence[tuple[str, str, Search]], diagnostics: Diagnostics
) -> None:
    """Report each session in which most trials that end early never reach the goal."""
    longest = max((search.duration for _, _, search in training), default=0)
    early = defaultdict(list)
    for session, _, search in training:
        if search.duration < ENDED_EARLY * longest:
            early[session].append(search)
    for session, own in early.items():
        ends = [s.last_point for s in own if s.last_point and not s.measures["reached"]]
        if len(ends) >= FEWEST_TRIALS and 2 * len(ends) > len(own):
            x, y = np.median(ends, axis=0)
            diagnostics.problem(
                f'In session "{session}", {len(ends)} trials end early without reaching the goal, '
                f"around [{x:.4g}, {y:.4g}]. Check the goal's centre and radius. If it has moved, "
                f'give it under [arena.goals], as "{session}" = {{ centre = [...], radius = ... }}.'
            )


def _check_for_probes(
    training: Sequence[tuple[str, str, Search]], diagnostics: Diagnostics
) -> None:
    """Report each trial in which most animals pass over the goal and go on."""
    by_trial = defaultdict(list)
    for session, trial, search in training:
        by_trial[session, trial].append(search.goes_on)
    for (session, trial), goes_on in by_trial.items():
        if sum(goes_on) > len(goes_on) / 2 and len(goes_on) >= FEWEST_TRIALS:
            diagnostics.problem(
                f'In session "{session}", trial "{trial}", most animals pass over the goal and go '
                f'on. If it is a probe, write probes = [["{session}", "{trial}"]] under [arena]. '
                "If each track holds several trials, add a column trial."
            )
