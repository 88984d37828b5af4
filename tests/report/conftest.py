import shutil

import pandas as pd
import pytest
from helpers import ARL
from playwright.sync_api import sync_playwright

import cogmaze


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def pair(small_csv, tmp_path_factory):
    """The folder of two rats, under long names that have most kinds of part, and an own rule."""
    models = [
        "at_B-A_LF-A_LF-B_RF-B.DRL+habit@2,won+bias@mirror+bias@turn+forget+lapse",
        "at_B-A_LF-A@place.ARL+habit+habit2+bias+bias@back",
    ]
    results = cogmaze.fit(cogmaze.read_visits(small_csv), models, rules=[ARL], quick=True, folds=2)
    return results.save(tmp_path_factory.mktemp("pair") / "results")


@pytest.fixture(scope="session")
def groups(tmp_path_factory):
    """The folder of two groups of six, of which the second learns much faster."""
    tables = [
        cogmaze.simulate("Paths.DRL", subjects=6, sessions=4, values={"alpha": alpha})
        .assign(group=group)
        .assign(subject=lambda table: table["group"] + "-" + table["subject"])
        for group, alpha in (("control", 0.02), ("drug", 0.3))
    ]
    data = cogmaze.read_visits(pd.concat(tables, ignore_index=True))
    results = cogmaze.fit(data, ["Paths.DRL", "Turns.CoACA"], group="group", quick=True)
    return results.save(tmp_path_factory.mktemp("groups") / "results")


@pytest.fixture(scope="session")
def plus_maze(tmp_path_factory):
    """The folder of eight rats in a task with a question, of which four learn a place."""
    tables = [
        cogmaze.simulate(model, "plus", subjects=4, sessions=5).assign(
            subject=lambda table, kind=kind: kind + "-" + table["subject"], drug=drug
        )
        for kind, model, drug in (
            ("place", "Turns@place.Q", "physiological saline"),
            ("turn", "Turns.None+bias@turn", "muscimol"),
        )
    ]
    data = cogmaze.read_visits(pd.concat(tables, ignore_index=True), "plus")
    results = cogmaze.fit(data, group="drug", quick=True)
    return results.save(tmp_path_factory.mktemp("plus") / "results")
