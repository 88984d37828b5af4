"""Compiled rules are kept, and never mistaken for one another."""

import enum
import os
import subprocess
import sys
import time

import pytest
from helpers import ARL

import cogmaze
from cogmaze.rules.definition import define

RULE = """
from cogmaze.rules import Parameter, Rule
import tuning

def scaled(reward):
    return tuning.GAIN * reward if tuning.STAMP else 0.0

class Mine(Rule):
    alpha = Parameter(0, 1, default=0.1)

    def after_choice(self, step):
        self.value[step.action] += self.alpha * scaled(step.reward)
"""


def test_compiled_code_is_kept_on_disk_but_never_outlives_an_edit(tmp_path, small_csv):
    (tmp_path / "mine.py").write_text(RULE)
    # The stamp makes the rule new to the cache, while the kernels need not be compiled afresh.
    environment, stamp = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}, time.time_ns()

    def score(gain, alpha):
        (tmp_path / "tuning.py").write_text(f"GAIN, STAMP = {gain}, {stamp}")
        arguments = ["--rule", "mine.py", "--model", "Paths.Mine", "--set", f"alpha={alpha}"]
        command = [sys.executable, "-m", "cogmaze", "score", small_csv, *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        )

    first, again, edited = score(1.0, 0.02), score(1.0, 0.01), score(2.0, 0.01)
    assert ["Compiling" in done.stderr for done in (first, again, edited)] == [True, False, True]
    assert first.stdout == edited.stdout != again.stdout


def test_a_rule_s_digest_follows_the_values_that_it_closes_over():
    def rule_with(gain):
        class Mine(cogmaze.Rule):
            def after_choice(self, step):
                self.value[step.action] += gain

        return define(Mine)

    assert rule_with(1) == rule_with(1) != rule_with(2)


def test_a_rule_s_digest_follows_an_enum():
    def rule_with(pay):
        gains = enum.Enum("Gains", {"PAY": pay})

        class Mine(cogmaze.Rule):
            def after_choice(self, step):
                self.value[step.action] += gains.PAY.value

        return define(Mine)

    assert rule_with(1.0) != rule_with(3.0)


def test_an_error_may_be_returned_only_sometimes_and_an_edited_rule_is_not_replayed(
    tmp_path, small_csv
):
    rule = tmp_path / "rule.py"
    rule.write_text(
        ARL.read_text().replace("return error", "return error if step.reward else None")
    )
    results = cogmaze.fit(cogmaze.read_visits(small_csv), "Paths.ARL", rules=[rule], quick=True)
    choices = results.by_choice("sim1")
    assert (choices["prediction_error"].notna() == (choices["reward"] > 0)).all()
    rule.write_text(ARL.read_text().replace("+= self.alpha", "-= self.alpha"))
    with pytest.raises(cogmaze.CogmazeError, match="has changed since"):
        results.by_choice("sim1")
