"""What is kept of a track once its visits are found, so that only one is in memory at a time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from cogmaze.arrays import Floats, Ints
from cogmaze.data.pieces import LOST, Visits, cut_into_pieces, is_feeder
from cogmaze.data.subject import Subject
from cogmaze.errors import CogmazeError
from cogmaze.task.task import Task
from cogmaze.tracking.arena import Arena
from cogmaze.tracking.cleaning import clean
from cogmaze.tracking.handling import split_trials
from cogmaze.tracking.stays import Stays, stays_in_columns, stays_on_path
from cogmaze.tracking.track import UNSEEN, Settings, Track

POSITIONS_PER_SECOND = 10


@dataclass(frozen=True)
class Session:
    task: Task
    source: str
    subject: str
    label: str
    stays: Stays
    trial: Ints
    """For each stay, where the animal is carried; otherwise empty."""
    positions: pd.DataFrame
    n_frames: int
    n_trusted: int
    simulated: str

    @classmethod
    def from_track(cls, track: Track, task: Task, arena: Arena | None, settings: Settings) -> Self:
        if track.zone is not None:
            stays = stays_in_columns(track, track.zone, settings.max_gap, len(task.maze.feeders))
            placed = np.isfinite(track.xy).all(axis=1)
            time, xy = track.time[placed], track.xy[placed]
            n_trusted = int((track.zone != UNSEEN).sum())
        elif arena:
            path = clean(track, arena.span, settings)
            stays = stays_on_path(path, arena, task.maze)
            time, xy, n_trusted = path.time, path.xy, len(path.time)
        else:
            raise CogmazeError(
                f'{track.source}: the task "{task.name}" does not say where its nodes are. Add '
                "[zones] to a task file, and see them with cogmaze task show TASK --over FILE."
            )
        stays, trial = split_trials(stays, task) if task.is_carried else (stays, stays.node[:0])
        kept = np.diff(np.floor(time * POSITIONS_PER_SECOND), prepend=-np.inf) > 0
        x, y = xy[kept].astype(np.float32).T
        return cls(
            task=task,
            source=track.source,
            subject=track.names["subject"],
            label=track.names["session"],
            stays=stays,
            trial=trial,
            positions=pd.DataFrame({"time": time[kept], "x": x, "y": y}),
            n_frames=track.n_frames,
            n_trusted=n_trusted,
            simulated=track.simulated,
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

    def quality(self, reward: Floats) -> dict[str, object]:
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
        return pd.DataFrame(
            {
                "subject": self.subject,
                "session": self.label,
                **({self.task.file.carried or "trial": self.trial} if self.task.is_carried else {}),
                "node": np.array([*self.task.maze.nodes, "?"])[self.visits.node],
                "duration": self.visits.duration.round(4),
                "reward": reward,
                "time": self.visits.arrival.round(4),
                "departure": self.visits.departure.round(4),
                "reward_source": reward_source,
                **({"simulated": self.simulated} if self.simulated else {}),
            }
        )
