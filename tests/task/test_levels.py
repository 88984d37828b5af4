"""Groups, conditions and a view's columns have the levels that the table spells."""

import math

import numpy as np
import pandas as pd
import pytest

import cogmaze
from cogmaze import CogmazeError
from cogmaze.study.search.views import list_other_views
from cogmaze.task.features import FEATURES


def read(said=None, **columns):
    table = pd.DataFrame({"choice": "right", "reward": 1} | columns)
    return cogmaze.read_visits(table, "bandit", columns=said)


def chances(data, model, values, vary=None):
    return math.exp(cogmaze.score(data, model, values, vary=vary)["log_likelihood"][0])


def test_groups():
    data = read(
        subject=list("abcd"), gene=["DD", "Dd", "dd", "DD"], dose=["0.5", "0.50", "5", "5.0"]
    )
    assert [s.attributes["gene"] for s in data] == ["DD", "Dd", "dd", "DD"]
    assert [s.attributes["dose"] for s in data] == ["0.5", "0.5", "5", "5"]


def test_a_views_levels():
    data = read(stim=["A", "a", "0.50", ".5"])
    odds = {"A": 3, "a": 1 / 3, "0.5": 4}
    values = {f"bias@place,stim_right,{level}": math.log(x) for level, x in odds.items()}
    assert chances(data, "Paths.None+bias@place,stim", values) == pytest.approx(3 / 16 * 0.8**2)


def test_conditions():
    data = read(drug=["0.5", "D", "d", "0.50"])
    values = {"lapse:0.5": 0.5, "lapse:D": 0.2, "lapse:d": 0, "bias@place_right": math.log(9)}
    found = chances(data, "Paths.None+bias@place+lapse", values, {"lapse": "drug"})
    assert found == pytest.approx(0.7 * 0.82 * 0.9 * 0.7)


def test_a_number_in_a_column_that_the_task_names():
    assert read(p_left=["0.5", "0.50", "0.2"])["1"].context.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("usual", "odd", "count"), [("Saline", "saline", 12), ("no go", "nogo", 12), ("M", "m", 2)]
)
def test_a_possible_slip_is_asked_about_once_its_column_is_used(usual, odd, count):
    cells = [usual] * 12 + [odd] * count + ["other"]
    assert chances(read(drug=cells), "Paths.None", {}) == pytest.approx(0.5 ** len(cells))
    for model, vary in (("Paths.None+bias@place,drug", {}), ("Paths.Q", {"alpha": "drug"})):
        with pytest.raises(CogmazeError, match=f'--column "words=drug: {odd}={usual}"'):
            cogmaze.fit(read(drug=cells), models=[model], vary=vary, quick=True, jobs=1)
    mended = read({"words": f"drug: {odd}={usual}"}, drug=cells)
    value = {f"bias@place,drug_right,{usual}": math.log(3)}
    found = chances(mended, "Paths.None+bias@place,drug", value)
    assert found == pytest.approx(0.75 ** (12 + count) / 2)


def test_a_column_is_not_hidden_by_a_built_in_feature():
    data = read(
        choice=["right"] * 3 + ["left"] * 4 + ["right"], distance=np.repeat(["near", "far"], 4)
    )
    with pytest.raises(CogmazeError, match="column_distance or builtin_distance"):
        cogmaze.fit(data, models=["Paths.None+bias@place,distance"], quick=True, jobs=1)
    names = [f"Paths.None+bias@place,{kind}_distance" for kind in ("column", "builtin")]
    results = cogmaze.fit(data, models=names, quick=True, jobs=1)
    found = results.fits.set_index("model")["log_likelihood"]
    assert found[names[0]] == pytest.approx(6 * math.log(0.75) + 2 * math.log(0.25), abs=1e-3)
    assert found["Paths.None+bias@place,distance"] == pytest.approx(8 * math.log(0.5), abs=1e-3)
    assert "column_" not in results.describe("1", names[0])
    assert len(results.by_choice("1", names[0])) == 8


def test_a_search_still_gets_the_built_in_features():
    data = read(place=["lab"], turn=1, distance=2)
    catalogue = cogmaze.Options().catalogue(data.task, data)
    assert all(view.features[0] in FEATURES.values() for view in list_other_views(catalogue))
    assert catalogue.model("Paths@place.Plan").representation.view.features == (FEATURES["place"],)
