"""Rules and features that lean on the files beside them."""

import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cloudpickle
import pandas as pd
import pytest
from helpers import simulated

import cogmaze
from cogmaze.rules.library import gather

RULE = """import tools.rates
from cogmaze.rules import Rule
from helper import error_of

class {name}(Rule):
    def after_choice(self, step):
        self.value[step.action] += tools.rates.rate() * error_of(self, step)
"""


def write_rule(folder, name, rate):
    """A delta rule, spread over four files."""
    (folder / "tools").mkdir(parents=True)
    (folder / "tools/units.py").write_text("ONE = 1.0")
    (folder / "tools/rates.py").write_text(
        f"import tools.units\ndef rate():\n    return {rate} * tools.units.ONE"
    )
    (folder / "helper.py").write_text(
        "error_of = lambda s, step: step.reward - s.value[step.action]"
    )
    (folder / "unrelated.py").write_text("SECRET = 1")
    (folder / "rule.py").write_text(RULE.format(name=name))
    return folder / "rule.py"


def test_each_rule_has_its_own_helpers_and_they_are_saved_with_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, rates = simulated("Paths.DRL", "bandit", sessions=2), {"Slow": 0.1, "Fast": 0.6}
    files = [write_rule(Path(name), name, rate) for name, rate in rates.items()]
    results = cogmaze.fit(data, ["Paths.Slow", "Paths.Fast"], rules=files, quick=True)
    found = results.fits.set_index("model")["log_likelihood"]
    for name, rate in rates.items():
        delta = cogmaze.estimate(data, "Paths.Q", fixed={"alpha": rate, "decay": 0, "discount": 0})
        assert found[f"Paths.{name}"] == pytest.approx(delta["log_likelihood"][0], abs=1e-4)

    code = results.save(tmp_path / "out") / "code"
    expected = {name: results.by_choice("sim1", f"Paths.{name}") for name in rates}
    for name in rates:
        shutil.rmtree(tmp_path / name)
    assert not list(code.rglob("unrelated.py"))
    again = cogmaze.load_results(code.parent, rules=[code / "rule.py", code / "2/rule.py"])
    assert again.code == results.code
    for name in rates:
        pd.testing.assert_frame_equal(again.by_choice("sim1", f"Paths.{name}"), expected[name])


def test_a_rule_whose_helper_is_edited_is_another_rule(tmp_path):
    file = write_rule(tmp_path, "Slow", 0.1)
    before, again = (gather([file]).rules["Slow"] for _ in range(2))
    (tmp_path / "tools/units.py").write_text("ONE = 1.25")
    assert before == again != gather([file]).rules["Slow"]


def test_a_worker_needs_none_of_a_rule_s_files(tmp_path):
    rule = gather([write_rule(tmp_path / "mine", "Slow", 0.1)]).rules["Slow"]
    shutil.rmtree(tmp_path / "mine")
    script = (
        "import pickle, sys; from cogmaze.engine.compiler import address_of; "
        "rule = pickle.load(sys.stdin.buffer); address_of(rule); "
        "print(rule.hooks['after_choice'].__globals__['tools'].rates.rate())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], input=cloudpickle.dumps(rule))
    assert float(printed) == 0.1


FEATURE = """import cogmaze, sides
SIDE = None

def prepare():
    global SIDE
    SIDE = getattr(sides, "L" + "F")

@cogmaze.feature
def side(history, action):
    prepare()
    return SIDE if action.end == "LF" else sides.other()
"""


def test_a_feature_s_helpers_are_plain_python(tmp_path):
    (tmp_path / "mine.py").write_text(FEATURE)
    (tmp_path / "sides.py").write_text(
        "import functools\nLF = 'a'\n@functools.cache\ndef other(): return 'b'"
    )
    given = simulated("Paths.DRL", sessions=1), "Paths.None+bias@side"
    results = cogmaze.fit(*given, rules=tmp_path / "mine.py", quick=True)
    assert list(results.estimates("sim1")) == ["bias@side_a", "bias@side_b"]
    assert results.code.keys() == {"mine.py", "sides.py"}
    with ProcessPoolExecutor(1) as pool, pytest.raises(cogmaze.CogmazeError, match="to a worker"):
        cogmaze.fit(*given, rules=tmp_path / "mine.py", executor=pool)
