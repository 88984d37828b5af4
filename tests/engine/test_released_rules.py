"""Rules as they were written for the first release, before there were views, run unchanged."""

import oracle
import pytest
from engine.cases import Case, Term

import cogmaze
from cogmaze.rules.maths import exp
from cogmaze.rules.rule import Episode, Parameter, Rule, Step, Table


class OldCoACA(Rule):
    alpha = Parameter(1e-6, 1, default=0.2, scale="log")
    gamma = Parameter(0, 1, default=0.8)
    inverse_temperature = Parameter(
        0, 100, default=1, fixed=True, scale="log", confounded_with="alpha"
    )
    time_spent = Table()

    redundant_terms = ("forget", "carry")

    def after_choice(self, step: Step) -> None:
        self.time_spent[step.action] += step.duration

    def after_episode(self, episode: Episode) -> None:
        reward_rate = episode.reward / episode.duration if episode.duration > 0 else 0.0
        for action in episode.taken:
            self.value[action] += self.alpha * reward_rate * self.time_spent[action]
            self.time_spent[action] = 0.0

    def after_session(self) -> None:
        for action in range(len(self.value)):
            self.value[action] *= self.gamma


class OldDRL(Rule):
    alpha = Parameter(1e-6, 1, default=0.05, scale="log")
    beta = Parameter(0, 10, default=0.1, scale="log")
    lambda_ = Parameter(0, 1, default=0.7)
    initial_value = Parameter(-10, 10, default=0, fixed=True)
    trace = Table()

    def before_training(self) -> None:
        for action in range(len(self.value)):
            self.value[action] = self.initial_value

    def after_choice(self, step: Step) -> float:
        discount = exp(-self.beta * step.duration)
        error = discount * (step.reward + step.ahead) - self.value[step.action]
        change, decay = self.alpha * error, self.lambda_ * discount
        self.trace[step.action] += 1.0
        for action in step.taken:
            trace = self.trace[action]
            self.value[action] += change * trace
            self.trace[action] = decay * trace
        return error

    def after_episode(self, episode: Episode) -> None:
        for action in episode.taken:
            self.trace[action] = 0.0


@pytest.mark.parametrize("view", [(0,), (1,), (3,), ("place",)])
@pytest.mark.parametrize(("rule", "plain"), [(OldCoACA, oracle.CoACA), (OldDRL, oracle.DRL)])
def test_they_equal_the_plain_version(rule, plain, view):
    task, name = cogmaze.load_task("tmaze"), rule.__name__
    for terms in ([], ["bias", "habit", "forget", "carry"]):
        parts = [Term(name, view), *map(Term, terms)]
        Case(task, task.maps["Hybrid3"], parts, (rule,), {name: plain}).check(seed=len(terms))
