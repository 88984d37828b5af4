"""A fitted model's view of each route and each choice, for aligning with other recordings."""

from functools import cached_property

import numpy as np
import pandas as pd

from cogmaze.arrays import Floats, Ints, boundaries
from cogmaze.data.subject import Subject
from cogmaze.engine.decisions import NONE, list_decisions, list_offers
from cogmaze.engine.kernels.describe import THOUGHTS
from cogmaze.engine.protocol import logged_weights, outcome_odds
from cogmaze.engine.stepwise import describe_choices
from cogmaze.engine.tape import record_view
from cogmaze.models.model import Model
from cogmaze.models.parts import Learner
from cogmaze.parameters import Values
from cogmaze.task.barriers import first_of_choice
from cogmaze.task.representation import state_view

MAX_STAGES = 24
MIN_STAGE_LENGTH = 25


def stages_of_training(n_routes: int) -> Ints:
    """Sort routes into consecutive blocks of equal size, over which curves are averaged."""
    n_stages = min(max(n_routes // MIN_STAGE_LENGTH, 1), MAX_STAGES)
    return np.arange(n_routes) * n_stages // n_routes


class Timecourse:
    """One subject's record, replayed under one model with given parameters."""

    def __init__(self, model: Model, values: Values, subject: Subject) -> None:
        self.model, self.subject, task, places = model, subject, model.task, model.agent.places
        stage = np.zeros(subject.n_routes, np.int64)
        stage[subject.is_scored] = 1 + stages_of_training(subject.n_scored)
        self.seen = describe_choices(model.agent, values, subject, stage)
        steps = record_view(task, subject, places, state_view(task)).steps
        self._steps, self._decisions = steps[steps["chosen"] != NONE], list_decisions(task, places)
        self._n_choices = np.bincount(self._steps["piece"], minlength=len(subject.route))[
            subject.regular
        ]

    @property
    def _probability(self) -> Floats:
        is_scored = self.subject.is_scored.repeat(self._n_choices)
        return np.where(is_scored, self.seen.probability, np.nan)

    @property
    def expected(self) -> Floats:
        """The expected count of each route (columns) at each stage of training (rows)."""
        task = self.model.task
        odds = outcome_odds(task, ((),), logged_weights(task, self.subject))
        return self.seen.expected[1:, first_of_choice(task.maze)] * odds

    @cached_property
    def routes(self) -> pd.DataFrame:
        """A row for each route. One that is forced has no probability."""
        subject, regular, task = self.subject, self.subject.regular, self.model.task
        first_choices = boundaries(self._n_choices)[:-1]
        times = {"start_time": subject.start_time[regular], "end_time": subject.end_time[regular]}
        return pd.DataFrame(
            {
                "subject": subject.name,
                "session": pd.Index(subject.sessions).take(subject.session[regular]),
                "episode": subject.episode[regular] + 1,
                "route": pd.Index(task.route_names).take(subject.route[regular]),
                "first_row": subject.first_row[regular],
                "last_row": subject.last_row[regular],
                **({} if np.isnan(subject.end_time).all() else times),
                **({} if subject.is_scored.all() else {"forced": ~subject.is_scored}),
                "reward": subject.reward[regular],
                "duration": np.add.reduceat(self._steps["duration"], first_choices),
                "probability": np.multiply.reduceat(self._probability, first_choices),
                "entropy": self.seen.entropy,
            }
        )

    @property
    def choices(self) -> pd.DataFrame:
        """A row for each choice. Rows and clock times are those of the route that it is part of."""
        steps, named = self._steps, self._decisions.named
        offers = list_offers(self.model.task, self.model.agent.places, self.subject.layouts)
        action = offers["action"][steps["layout"], steps["decision"] + steps["chosen"]]
        route = np.repeat(np.arange(self.subject.n_routes), self._n_choices)
        table = self.routes.drop(columns=["reward", "duration", "probability", "entropy"])
        learners = [p for p in (self.model.rule, *self.model.terms) if isinstance(p, Learner)]
        thoughts = dict.fromkeys(THOUGHTS, np.nan) | {
            name if part is self.model.rule else part.qualify(name): self.seen.thoughts[:, i, k]
            for i, part in enumerate(learners)
            for k, name in enumerate(THOUGHTS)
        }
        return (
            table.iloc[route]
            .reset_index(drop=True)
            .assign(
                route_number=route + 1,
                passed=pd.Index([" ".join(passed) for passed, _ in named]).take(action),
                action=pd.Index([" ".join(each.nodes) for _, each in named]).take(action),
                n_options=steps["n_options"].astype(np.int64),
                reward=steps["reward"],
                duration=steps["duration"],
                probability=self._probability,
                **thoughts,
            )
        )
