"""One session's recordings, as rows of the visit table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from cogmaze.arrays import Bools, Floats, Ints
from cogmaze.data.pieces import LOST, Visits, cut_into_pieces, is_feeder
from cogmaze.data.subject import Subject
from cogmaze.errors import at
from cogmaze.task.arena import GOAL, PROBE
from cogmaze.task.probes import is_probe
from cogmaze.task.task import Task
from cogmaze.tracking.visits.handling import split_trials, trim_trial
from cogmaze.tracking.visits.recording import Recording
from cogmaze.tracking.visits.searches import Search, find_goal, follow_search
from cogmaze.tracking.visits.stays import Stays

SLACK = 0.5
"""A trial that begins over this many seconds before the last one ended is on a new clock."""


@dataclass(frozen=True)
class Session:
    """A session's visits.

    Attributes
    ----------
    trial
        For each stay, its trial's number, where the animal is carried; otherwise empty.
    columns
        For each stay, the cells of any further columns of the visit table.
    searches
        In an arena, each trial by its label.
    """

    task: Task
    source: str
    subject: str
    label: str
    stays: Stays
    trial: Ints
    columns: pd.DataFrame
    searches: dict[str, Search]
    positions: pd.DataFrame
    n_frames: int
    n_trusted: int
    simulated: str
    clock_restarts: bool

    @classmethod
    def from_recordings(
        cls, task: Task, recordings: Sequence[Recording], so_far: Sequence[str]
    ) -> Self:
        """Join a session's one recording, or those of its trials in turn.

        `so_far` has the labels of the subject's sessions, up to and including this one.
        """
        stays, trials, columns, positions = [], [], [], []
        searches = {}
        n_trials = 0
        for recording in _on_one_clock(recordings):
            label = recording.names.get("trial")
            cells: dict[str, object] = dict(recording.cells)
            kept, trial, search = _find_trials(task, recording, so_far)
            if search:
                searches[label or "1"] = search
                cells |= search.columns
            if task.is_carried:
                cells[task.file.carried or "trial"] = label or trial
            table = pd.DataFrame(cells, index=range(len(kept)))
            if search and len(kept):
                # The measures go on the trial's last row.
                table = table.join(pd.DataFrame(search.measures, index=[len(kept) - 1]).round(4))
            trials.append(trial + n_trials)
            n_trials += trial.max(initial=0)
            stays.append(kept)
            columns.append(table)
            positions.append(recording.positions)
        first = recordings[0]
        return cls(
            task=task,
            source=first.source,
            subject=first.names["subject"],
            label=first.names["session"],
            stays=Stays.joined(stays),
            trial=np.concatenate(trials),
            columns=pd.concat(columns, ignore_index=True),
            searches=searches,
            positions=pd.concat(positions),
            n_frames=sum(each.n_frames for each in recordings),
            n_trusted=sum(each.n_trusted for each in recordings),
            simulated=first.simulated,
            clock_restarts=any(a.ended - SLACK >= b.began for a, b in pairwise(recordings)),
        )

    def __str__(self) -> str:
        return f"{self.subject} session {self.label}"

    @cached_property
    def visits(self) -> Visits:
        """The stays as rows. Time at a feeder is not travel time; time at a junction is."""
        stays = self.stays
        at_feeder = is_feeder(stays.node, self.task.maze)
        leaving = np.where(at_feeder, stays.departure, stays.arrival)
        zeros = np.zeros(len(stays), np.int64)
        visits = Visits(
            session=zeros,
            node=stays.node,
            duration=stays.arrival - np.append(np.nan, leaving)[:-1],
            reward=np.zeros(len(stays)),
            cue=zeros,
            context=zeros,
            row=np.arange(len(stays)),
            arrival=stays.arrival,
            departure=np.where(at_feeder, stays.departure, np.nan),
            trial=self.trial,
        )
        return replace(visits, duration=np.where(visits.is_put, np.nan, visits.duration))

    @cached_property
    def pieces(self) -> Subject | None:
        """The session cut into routes, if the animal was in any zone."""
        if not len(self.stays):
            return None
        cut, _ = cut_into_pieces(self.task, self.subject, (self.label,), self.visits, "departures")
        return replace(cut, contexts=(tuple(self.task.context_columns.values()),))

    @property
    def reaches_goal(self) -> Bools:
        """For each stay, whether it ends an arena's trial that reached its goal, probes apart."""
        if not (self.searches and len(self.stays)):
            return np.zeros(len(self.stays), np.bool_)
        if "reached" in self.columns:
            reached = self.columns["reached"] == 1
        else:
            reached = self.columns[GOAL] == np.take(self.task.maze.nodes, self.stays.node)
        is_last = np.roll(self.visits.is_put, -1)
        return is_last & np.asarray(reached & (self.columns[PROBE] == 0))

    def quality(self, reward: Floats) -> dict[str, object]:
        """Return the session's row of `Conversion.quality`."""
        pieces = self.pieces
        n_pieces, n_routes = (len(pieces.route), pieces.n_routes) if pieces else (0, 0)
        return {
            "subject": self.subject,
            "session": self.label,
            "frames": self.n_frames,
            "lost_share": 1 - self.n_trusted / max(self.n_frames, 1),
            "visits": int((self.stays.node != LOST).sum()),
            "gaps": int((self.stays.node == LOST).sum()),
            "routes": n_routes,
            "irregular_share": 1 - n_routes / n_pieces if n_pieces else np.nan,
            "rewards": int((reward > 0).sum()),
        }

    def table(self, reward: Floats, reward_source: str) -> pd.DataFrame:
        """Return the session's rows of the visit table."""
        trial = self.task.file.carried or "trial"
        table = pd.DataFrame(
            {
                "subject": self.subject,
                "session": self.label,
                **({trial: self.columns[trial]} if self.task.is_carried else {}),
                "node": np.array([*self.task.maze.nodes, "?"])[self.visits.node],
                "duration": self.visits.duration.round(4),
                "reward": reward,
                "time": self.visits.arrival.round(4),
                "departure": self.visits.departure.round(4),
                "reward_source": reward_source,
                **({"simulated": self.simulated} if self.simulated else {}),
            }
        )
        return table.join(self.columns.drop(columns=list(table), errors="ignore"))


def _on_one_clock(recordings: Sequence[Recording]) -> Iterator[Recording]:
    """Yield a session's trials on one clock.

    A trial whose clock starts again is delayed by whole minutes, to follow the trial before.
    """
    last = -np.inf
    for recording in recordings:
        began = recording.began
        delay = 0 if began > last else 60 * np.ceil((last - began) / 60 + 1)
        last = max(last, recording.ended + delay - SLACK)
        yield recording.delayed(delay) if delay else recording


def _find_trials(
    task: Task, recording: Recording, sessions: Sequence[str]
) -> tuple[Stays, Ints, Search | None]:
    """Return the stays that are part of a trial, each one's trial, and any search for a goal."""
    stays, search = recording.stays, None
    if not task.is_carried:
        return stays, stays.node[:0], None
    if task.arena:
        with at(f"{recording.source}, session {sessions[-1]}"):
            goal = find_goal(task, recording.cells, sessions)
            probe = is_probe(task, {**recording.cells, **recording.names})
            search = follow_search(task, recording, goal, probe)
        stays = search.stays
    elif "trial" in recording.names:
        stays = trim_trial(stays, task)
    else:
        return *split_trials(stays, task), None
    return stays, np.ones(len(stays), np.int64), search
