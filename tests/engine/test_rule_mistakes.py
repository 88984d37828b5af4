"""A mistake in a rule gets a short message, with its line where it has one."""

import pytest
from helpers import simulated

import cogmaze

RULE = """import numpy as np
from cogmaze.rules import Column, GraphTable, Number, Parameter, Rule, StateTable, Table

class Mine(Rule):
    alpha = Parameter(0, 1, default=0.1)
    places, pairs, states = Table("place"), Table(0), StateTable()
    nodes = GraphTable("nodes")
    def after_choice(self, step):
        """
AND_ALSO = "pass\n    "


@pytest.fixture(scope="module")
def data():
    return simulated("Paths.DRL", sessions=1, routes=30)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("self.value[step.action] += self.alfa", "line 9.*self.alfa is not declared"),
        ("if self.alpha > 0.5: self.value[step.action] = 1.0", r"line 9.*Use where\("),
        ("self.count += 1", "line 9.*self.count is not declared"),
        ("self.value *= 0.5", "line 9.*an entry at a time"),
        ("self.value[step.choice] = 1.0", "line 9.*a step has no choice, only action, duration"),
        ("self.alpha = step.chosen.reward", "line 9.*an option has no reward, only position"),
        ("self.value[step.action] = np.exp(self.alpha)", "line 9.*NumPy's exp"),
        ("self.value[step.action] += ", "mine.py.*line 9"),
        ("self.value[step.action + 1000000] = 1.0", "Mine uses an index that is out of range"),
        ("self.value[step.options[99]] = 1.0", "Mine uses an index that is out of range"),
        ("step.options[0] = 100000000", "line 9.*lists cannot be changed"),
        ("import math", "line 9.*imports at the top"),
        ("self.value[step.action] = [1.0, step.reward][1]", "line 9.*cannot make a list"),
        ("with open('log') as file: pass", "line 9.*cannot use `with`"),
        ("options = step.options; options += 10**8", "mine.py: the rule Mine cannot be compiled"),
        ("self.places[step.action] = 1.0", "line 9.*a table with a view of its own"),
        ("self.pairs[step.action] = 1.0", "line 9.*a table with a view of its own"),
        ("self.states[step.action] = 1.0", "line 9.*a StateTable is read at step.state"),
        ("self.value[step.state] += 1.0", "line 9.*index a StateTable"),
        ("self.alpha = self.places[step.next_state]", "line 9.*index a StateTable"),
        ("print(self.alpha)", "line 9.*the rule Mine prints"),
        ("self.value[step.action] = np.random.rand()", "line 9.*draws random numbers"),
        ("noise()\nfrom random import gauss\ndef noise(): gauss(0, 1)", "line 11.*draws random"),
        ("mean((1, 2))\nfrom statistics import mean", "line 9.*mean cannot be used"),
        ("stats.mean((1, 2))\nimport statistics as stats", "line 9.*mean cannot be used"),
        ("self.nodes[step.chosen] = 1.0", "line 9.*a GraphTable is read at a number"),
        ("self.nodes[self.graph.n_nodes] = 1.0", "Mine uses an index that is out of range"),
        ("self.alpha = self.graph.action_of(step.next_state)", "index that is out of range"),
        ("self.alpha = self.graph.goal", "line 9.*the graph has no goal"),
        (AND_ALSO + "ways = GraphTable('edges')", "a GraphTable is over one of nodes"),
        ("return 'surprise'", "after_choice must return a number or nothing"),
        (AND_ALSO + "def preference(self, option): pass", "preference must return a number"),
        (AND_ALSO + "def after_route(self): pass", r"line 10.*after_route\(self, route\)"),
        (AND_ALSO + "def after_sesion(self): pass", 'line 10.*Did you mean "after_session"'),
        (AND_ALSO + "def __init__(self): self.n = 5.0", "line 10.*__init__.*before_training"),
        (AND_ALSO + "horizon = 'day'", "the horizon must be one of"),
        (AND_ALSO + "starts = [{'beta': 1}]", "starts names beta"),
        (AND_ALSO + "sides = Table('plaice')", 'Did you mean "place"'),
        (AND_ALSO + "dose = Column('dose')", 'no column .*"dose"'),
    ],
)
def test_a_mistake_in_a_rule_is_named(tmp_path, data, line, message):
    (tmp_path / "mine.py").write_text(RULE + line)
    with pytest.raises(cogmaze.CogmazeError, match=message) as raised:
        cogmaze.fit(data, "Paths.Mine", rules=[tmp_path / "mine.py"], quick=True)
    assert len(str(raised.value).rpartition(tmp_path.name)[2]) < 260
