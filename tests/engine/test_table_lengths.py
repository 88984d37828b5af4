"""A table holds the entries met so far, so that nothing depends on what is still to come."""

import numpy as np
import oracle
import pytest
from engine.cases import FEATURES, RULES, SIX_ARM, Case, Term, log_of, random_log, trial_task
from helpers import subject_from, task_from
from hypothesis import assume, given
from hypothesis import strategies as st

import cogmaze
from cogmaze.analysis.timecourse import Timecourse
from cogmaze.engine.experiment import plan_experiment
from cogmaze.rules import Parameter, Rule

TMAZE = cogmaze.load_task("tmaze")


class Centred(Rule):
    """It loops over its whole table, and gives that table's length as its error."""

    alpha = Parameter(0, 1, default=0.3)

    def after_choice(self, step):
        self.value[step.action] += self.alpha * step.reward + 1 / len(self.value)
        mean = 0.0
        for entry in range(len(self.value)):
            mean += self.value[entry] / len(self.value)
        for entry in range(len(self.value)):
            self.value[entry] = 0.9 * (self.value[entry] - mean)
        return len(self.value)


class PlainCentred(oracle.Part):
    """Its table has every entry that has been on offer, and one for all the others."""

    met = frozenset()

    def learn(self, step, chosen):
        for moment in filter(None, (step.moment, step.next)):
            self.met |= self.on_offer(moment)
        length = len(self.met) + 1
        self.value[chosen] += self.p["alpha"] * step.reward + 1 / length
        mean = (self.unmet + sum(self.value[entry] for entry in self.met)) / length
        self.unmet = 0.9 * (self.unmet - mean)
        for entry in self.value:
            self.value[entry] = 0.9 * (self.value[entry] - mean)
        return length


def by_route(model, subject, values):
    likelihood = model.likelihood(subject)
    return likelihood.by_route(likelihood.row(values))[0]


def lengths(model, subject):
    return Timecourse(model, model.defaults, subject).choices["prediction_error"].tolist()


@given(
    st.sampled_from([TMAZE, SIX_ARM, trial_task("return")]),
    st.sampled_from(["Paths", "Turns"]),
    st.sampled_from(RULES),
    st.lists(st.sampled_from([*FEATURES, "odour"]), min_size=3, max_size=3),
    st.integers(0, 2**32),
)
def test_later_data_never_change_an_earlier_route_s_likelihood(task, map_name, kind, views, seed):
    assume(not task.file.trials or not {2, 3, 4, 5} & set(views))
    terms = [Term(k, (view,)) for k, view in zip([kind, "Centred", "bias"], views, strict=True)]
    case, rng = Case(task, task.maps[map_name], terms, (Centred,)), np.random.default_rng(seed)
    sessions = random_log(task, rng, lengths=(15, 15, 15))
    whole = subject_from(task, sessions)
    values = case.values_for(whole, rng)
    expected = by_route(case.model, whole, values)
    for n_sessions in (0, 1, 2):
        rows = sessions[n_sessions]
        for n_rows in (len(rows), rng.integers(1, len(rows))):
            earlier = subject_from(task, [*sessions[:n_sessions], rows[:n_rows]])
            if earlier.n_routes:
                found = by_route(case.model, earlier, values)
                np.testing.assert_allclose(found, expected[: len(found)], rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("map_name", ["Paths", "Turns"])
def test_a_table_is_as_long_in_a_first_session_the_whole_record_and_a_simulation(map_name):
    terms, plain = [Term("Centred", (3,))], {"Centred": PlainCentred}
    case = Case(SIX_ARM, SIX_ARM.maps[map_name], terms, (Centred,), plain)
    model, experiment = case.model, plan_experiment(SIX_ARM, sessions=4, routes=40)
    # The rule's values depend on the length, so its choices would differ if that did.
    subject = case.check_simulation(experiment, model.defaults, seed=0)
    case.check_replay(log_of(SIX_ARM, subject), model.defaults)
    whole, first = lengths(model, subject), lengths(model, subject.first_sessions(1, SIX_ARM))
    assert first == whole[: len(first)]
    assert first[0] < first[-1] < whole[-1]


@pytest.mark.parametrize("memory", [4, 5])
def test_states_that_are_never_met_cost_nothing(memory):
    """With 24 arms there are 150 million (state, action) pairs at a memory of 5."""
    arms = [f"a{i}" for i in range(24)]
    task = task_from(
        f'feeders = {arms}\nedges = {[["J", arm] for arm in arms]}\nepisode = "reward"\n'
        'rewards.pay = [{ feeders = ["a1"] }]'
    )
    case = Case(task, frozenset(), [Term("DRL", (memory,))])
    subject = case.check_simulation(plan_experiment(task, 2, 40), case.model.defaults, seed=0)
    case.check_replay(log_of(task, subject), case.model.defaults)
    rows = case.model.likelihood(subject).replay.lay_out().memory.rows
    assert len(rows) < 3 * 23 * subject.n_routes
