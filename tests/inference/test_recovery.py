import numpy as np
import pytest

import cogmaze
from cogmaze.inference.recovery import _confusion
from cogmaze.report.overview import on_recovery


def test_confusion_and_its_inverse_by_hand():
    scores = [("a", 1, [1, 9]), ("a", 2, [1, 9]), ("b", 1, [9, 1]), ("b", 2, [5, 5])]
    tables = _confusion(["a", "b"], scores)
    assert tables["confusion"]["probability"].tolist() == [1, 0, 0.25, 0.75]
    assert tables["inversion"]["probability"].tolist() == [0.8, 0.2, 0, 1]


def test_rat1_s_models_are_recovered(paper_rats):
    recovery = cogmaze.recover(paper_rats, "rat1", paper=True, simulations=4)
    assert recovery.recovered.mean() >= 0.95
    assert len(recovery.table("simulations")) == 4 * 12 * 12
    alpha = recovery.parameter_recovery.query("parameter == 'alpha'")
    assert np.corrcoef(np.log(alpha["true"]), np.log(alpha["estimated"]))[0, 1] > 0.9


def test_a_plan_says_whether_the_experiment_is_long_enough():
    models = ["Turns.DRL", "Hybrid2.DRL", "Hybrid3.DRL"]
    short, long = (
        cogmaze.recover(models=models, paper=True, simulations=20, sessions=sessions, routes=routes)
        for sessions, routes in ((1, 6), (20, 100))
    )
    assert "most often taken for" in on_recovery(short)[1]
    assert "can be told apart" in on_recovery(long)[1]
    assert short.confusion.groupby("simulated")["probability"].sum().tolist() == pytest.approx(
        [1] * 3
    )


def test_assumed_values_are_simulated_but_still_fitted():
    recovery = cogmaze.recover(models="Turns.DRL", simulations=5, assume={"alpha": 0.4})
    assert recovery.table("sources").set_index("parameter")["value"]["alpha"] == 0.4
    alpha = recovery.parameter_recovery.query("parameter == 'alpha'")
    assert alpha["estimated"].nunique() == 5


def test_settings_apply_to_what_is_simulated_as_well_as_to_what_is_fitted():
    recovery = cogmaze.recover(models="Turns.DRL", simulations=1, fixed={"lambda": 0.1})
    assert recovery.table("sources").set_index("parameter")["value"]["lambda"] == 0.1
