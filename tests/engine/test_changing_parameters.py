"""Rules that change their own parameters as they go."""

import pandas as pd
import pytest

import cogmaze
from cogmaze import Number, Parameter, Rule


class Slowing(Rule):
    alpha = Parameter(0, 1, default=0.5)

    def after_choice(self, step):
        self.value[step.action] += self.alpha * (step.reward - self.value[step.action])
        self.alpha *= 0.9


class SlowingByNumber(Rule):
    name = "Slowing"  # The seed of a simulation depends on the model's name.
    alpha, rate = Parameter(0, 1, default=0.5), Number()

    def before_training(self):
        self.rate = self.alpha

    def after_choice(self, step):
        self.value[step.action] += self.rate * (step.reward - self.value[step.action])
        self.rate *= 0.9


def test_each_simulated_animal_starts_with_the_parameters_that_were_given():
    found, expected = (
        cogmaze.simulate("Paths.Slowing", "bandit", rules=[rule], subjects=3, sessions=2)
        for rule in (Slowing, SlowingByNumber)
    )
    pd.testing.assert_series_equal(found["choice"], expected["choice"])


def test_a_parameter_that_a_rule_changes_cannot_also_vary():
    given = {"vary": {"alpha": "drug"}, "values": {"alpha:on": 0.1, "alpha:off": 0.3}}
    with pytest.raises(cogmaze.CogmazeError, match=r"alpha cannot vary.*Slowing changes it"):
        cogmaze.simulate("Paths.Slowing", "bandit", rules=[Slowing], **given)
