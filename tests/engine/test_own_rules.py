import enum
import os
import subprocess
import sys

import pytest
from helpers import ARL, run, simulated

import cogmaze
from cogmaze.rules.definition import define

RULE = """
from cogmaze.rules import Parameter, Rule
import tuning

def scaled(reward):
    return tuning.GAIN * reward

class Mine(Rule):
    alpha = Parameter(0, 1, default=0.1)

    def after_choice(self, step):
        self.value[step.action] += self.alpha * scaled(step.reward)
"""


def test_compiled_code_is_kept_on_disk_but_never_outlives_an_edit(tmp_path, small_csv):
    (tmp_path / "mine.py").write_text(RULE)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}

    def score(gain, alpha):
        (tmp_path / "tuning.py").write_text(f"GAIN = {gain}")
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


def test_average_reward_learning_is_found_by_search_and_recovered(tmp_path):
    data = simulated("Hybrid3.ARL", rules=[ARL], values={"eta": 0.005}, sessions=25)
    results = cogmaze.search(data, rules=[ARL], quick=True)
    assert results.best_model("sim1") == "Hybrid3.ARL"
    assert results.estimates("sim1")["alpha"] == pytest.approx(0.05, rel=0.3)

    loaded = cogmaze.load_results(results.save(tmp_path / "search"))
    assert loaded.code == {"average_reward.py": ARL.read_text()}
    with pytest.raises(cogmaze.CogmazeError, match='no rule "ARL"'):
        loaded.by_choice("sim1")
    choices = cogmaze.load_results(tmp_path / "search", [ARL]).by_choice("sim1")
    assert choices["prediction_error"].notna().all()

    models = ["--model", "Turns.ARL", "--model", "Turns.CoACA"]
    done = run("recover", "--rule", ARL, *models, "--simulations", 3, "--out", tmp_path / "plan")
    assert "the true model won 100.0%" in done.out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("self.value[step.action] += self.alfa", "line 12.*alfa"),
        ("if self.alpha > 0.5: self.value[step.action] = 1.0", r"Use where\("),
        ("self.count += 1", "self.count is not declared"),
        ("self.value *= 0.5", "an entry at a time"),
        ("self.value[step.choice] = 1.0", "a step has no choice, only action, duration"),
        ("pass\n    def after_sesion(self): pass", 'Did you mean "after_session"'),
        ("self.value[step.action] += ", "mine.py.*line 12"),
        ("self.value[step.action + 1000000] = 1.0", "Mine uses an index that is out of range"),
    ],
)
def test_a_mistake_in_a_rule_is_named(tmp_path, small_csv, line, message):
    text = RULE.replace("import tuning", "").rsplit("self.value", 1)[0] + line
    (tmp_path / "mine.py").write_text(text)
    with pytest.raises(cogmaze.CogmazeError, match=message):
        cogmaze.fit(cogmaze.read_visits(small_csv), "Paths.Mine", rules=[tmp_path / "mine.py"])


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


def test_a_built_in_task_s_settings_leave_a_rule_of_one_s_own_alone():
    class Sensitive(cogmaze.Rule):
        beta = cogmaze.Parameter(0, 1, default=0.1)

        def after_choice(self, step):
            self.value[step.action] += self.beta * (step.reward - self.value[step.action])

    found = cogmaze.estimate(simulated("Paths.DRL", "bandit"), "Paths.Sensitive", rules=[Sensitive])
    assert found["beta"][0] == pytest.approx(0.05, rel=0.5)
