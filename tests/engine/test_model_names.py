"""Names of models and of their parameters, and when two models are one."""

import pytest
from helpers import model_of, simulated

import cogmaze
from cogmaze.inference.fitting import Fitter, Request
from cogmaze.models.model import distinct


@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("Paths@2.Q+Q@place+habit@1+bias@turn", "six-arm"),
        ("Paths.Q+Q@mirror+bias@mirror+habit@mirror+habit+habit2", "tmaze"),
        ("Hybrid3@0.DRL+habit@mirror,won+lapse+forget+carry+bias", "tmaze"),
        ("Turns@1,won.GainLoss+WSLS2@visited", "tmaze"),
        ("at_A-B@segment.None+habit", "tmaze"),
        ("Paths:cue.DRL+habit@place:cue+bias:cue+Q@rule", "ymaze"),
    ],
)
def test_a_name_reads_back(name, task):
    assert model_of(name, task).name == name
    assert model_of(name.swapcase(), task) == model_of(name, task)


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Paths@1.Q", "Paths.Q"),
        ("Paths.Q + habit+habit", "Paths.Q+habit"),
        ("Paths@place,place.Q+None", "Paths@place.Q"),
        ("Paths.CoACA+forget+carry", "Paths.CoACA"),
        ("Paths.None+forget", "Paths.None"),
        ("at_A-B_B-A.Q", "Hybrid1.Q"),
    ],
)
def test_a_model_has_one_name(written, name):
    assert model_of(written).name == name


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Paths", "not a model"),
        ("Paths.Q+", "not a map or a part"),
        ("Paths@6.Q", "Memory must be from 0 to 5"),
        ("Paths@-1.Q", "Memory must be from 0 to 5"),
        ("Paths@--1.Q", "no feature or column"),
        ("Paths@plaice.Q", 'Did you mean "place"'),
        ("Paths.Q@place", "follows the map"),
        ("Paths.Q2", "takes no number"),
        ("Paths.bias", r"Write None\+bias"),
        ("Paths.Q+lapse@2", "takes no view"),
        ("Paths:cue.Q", "needs a cue"),
        ("Paths.Q+habbit", 'Did you mean "habit"'),
    ],
)
def test_a_slip_in_a_name_is_explained(name, message):
    with pytest.raises(cogmaze.CogmazeError, match=message):
        model_of(name)


def test_parameters_are_named_after_their_parts():
    parameters = model_of("Paths@2.Q+Q@place+habit@1+habit+lapse").parameters
    assert {name: (p.low, p.high) for name, p in parameters.items()} == {
        **{f"{part}alpha": (1e-6, 1) for part in ("", "Q@place_")},
        **{f"{part}discount": (0, 0.99) for part in ("", "Q@place_")},
        **{f"{part}decay": (0, 1) for part in ("", "Q@place_")},
        **dict.fromkeys(["inverse_temperature", "Q@place_weight"], (0, 100)),
        **dict.fromkeys(["habit@1_weight", "habit_weight"], (-10, 10)),
        **dict.fromkeys(["habit@1_rate", "habit_rate"], (1e-4, 1)),
        "lapse": (0, 0.5),
    }


def test_a_model_s_identity_includes_its_settings():
    settings = [
        {},
        {"paper": True},
        {"fixed": {"alpha": 0.9}},
        {"fixed": {"alpha": 0.8}},
        {"bounds": {"alpha": (0.01, 0.5)}},
        {"free": ["initial_value"]},
        {"fixed": {"bias@place_RF": 1}},
    ]
    models = [model_of("Paths.DRL+bias@place", **each) for each in settings * 2]
    assert len(set(models)) == len(distinct(models)) == len(settings)
    assert model_of("Paths.DRL", fixed={"CoACA.alpha": 0.9}) == model_of("Paths.DRL")


def test_a_fit_with_a_fixed_value_is_not_taken_from_a_free_one():
    subject = simulated("Paths.DRL", "bandit", sessions=2)["sim1"]
    models = [model_of("Paths.DRL", "bandit", fixed=each) for each in ({}, {"alpha": 0.9})]
    with cogmaze.Options(jobs=1).runner() as runner:
        fitter = Fitter(runner, "default", 0)
        for model in models:
            fitter.fit("Fitting", [Request(subject, model)])
    free, fixed = fitter.fits(subject, models)
    assert free.values["alpha"] < fixed.values["alpha"] == 0.9


def test_models_that_no_data_could_tell_apart_are_fitted_once():
    names = ["Paths.Q+habit@mirror,won+bias", "Paths@0.Q+bias@1+habit@won,mirror", "Paths.Q+habit"]
    assert [model.name for model in distinct(map(model_of, names))] == names[::2]


@pytest.mark.parametrize(
    ("name", "sees_rewards"),
    [
        ("Paths.None+habit+bias@turn", False),
        ("Paths.None+habit@mirror,won", True),
        ("Paths.habit+bias@place,won", True),
        *((f"Paths.{rule}", True) for rule in ("CoACA", "DRL", "Q", "GainLoss", "WSLS")),
    ],
)
def test_a_model_sees_rewards_by_rule_or_by_view(name, sees_rewards):
    assert model_of(name).sees_rewards == sees_rewards
