"""A fitted model's view of each route and each choice, for aligning with other recordings."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from cogmaze.arrays import Ints
from cogmaze.data.subject import Subject
from cogmaze.engine.kernels.describe import RECORDED
from cogmaze.engine.model import Model
from cogmaze.engine.replay import Replay

MAX_STAGES = 24
MIN_STAGE_LENGTH = 25


def stages_of_training(n_routes: int) -> Ints:
    """Sort routes into consecutive blocks of equal size, over which curves are averaged."""
    n_stages = min(max(n_routes // MIN_STAGE_LENGTH, 1), MAX_STAGES)
    return np.arange(n_routes) * n_stages // n_routes


class Timecourse:
    """One subject's record, replayed under one model with given parameters."""

    def __init__(self, model: Model, values: Mapping[str, float], subject: Subject) -> None:
        self.model, self.subject = model, subject
        replay = Replay(model, subject)
        self.tape = replay.tape
        self.seen = replay.describe(values, stages_of_training(subject.n_routes))

    @cached_property
    def routes(self) -> pd.DataFrame:
        """A row for each scored route."""
        subject, scored, task = self.subject, self.subject.scored, self.model.task
        first_choices = self.tape.route_boundaries[:-1]
        times = {"start_time": subject.start_time[scored], "end_time": subject.end_time[scored]}
        return pd.DataFrame(
            {
                "subject": subject.name,
                "session": pd.Index(subject.sessions).take(subject.session[scored]),
                "episode": subject.episode[scored] + 1,
                "route": pd.Index(task.route_names).take(subject.route[scored]),
                "first_row": subject.first_row[scored],
                "last_row": subject.last_row[scored],
                **({} if np.isnan(subject.end_time).all() else times),
                "reward": subject.reward[scored],
                "duration": np.add.reduceat(self.tape.choices["duration"], first_choices),
                "probability": np.multiply.reduceat(self.seen.per_choice[:, 0], first_choices),
                "entropy": self.seen.entropy,
            }
        )

    @property
    def choices(self) -> pd.DataFrame:
        """A row for each choice. Rows and clock times are those of the route that it is part of."""
        choices, actions = self.tape.choices, self.model.chart.actions
        slot = self.tape.options.slot[choices["option"]]
        route = np.repeat(np.arange(self.subject.n_routes), np.diff(self.tape.route_boundaries))
        table = self.routes.drop(columns=["reward", "duration", "probability", "entropy"])
        return (
            table.iloc[route]
            .reset_index(drop=True)
            .assign(
                route_number=route + 1,
                passed=pd.Index([" ".join(passed) for passed, _ in actions]).take(slot),
                action=pd.Index([" ".join(action) for _, action in actions]).take(slot),
                n_options=(choices["stop"] - choices["first"]).astype(np.int64),
                reward=choices["reward"],
                duration=choices["duration"],
                **dict(zip(RECORDED, self.seen.per_choice.T, strict=True)),
            )
        )
