"""In a large maze the work follows the record. Work is counted here, and timed in benchmarks/."""

import pandas as pd
import pytest
from helpers import simulated, task_from
from stalls import grid, star
from tomli_w import dumps

import cogmaze
from cogmaze.engine import levels, stepwise


def test_a_local_search_strides_to_a_map_far_from_its_starts():
    task = task_from(dumps(grid(3)))
    hidden = "at_" + "_".join(sorted(map("-".join, task.maze.approaches[::2]))) + ".DRL"
    data = simulated(hidden, task, sessions=10, routes=60)
    results = cogmaze.search(data, paper=True, quick=True)
    assert results.best["bic"][0] < cogmaze.estimate(data, hidden, paper=True)["bic"][0] + 0.1
    # The other side of each place's claim has a search too. There are 65,536 maps.
    assert len(results.fits) < 15 * len(task.maze.approaches)


def test_a_long_memory_gives_the_same_runs_when_earlier_runs_states_are_forgotten(monkeypatch):
    task, made = task_from(dumps(star(24))), []

    def simulate():
        return cogmaze.simulate("Paths@4.DRL+bias@place", task, subjects=3, sessions=1, routes=50)

    kept, new = simulate(), stepwise.Observer
    monkeypatch.setattr(levels, "MAX_KEYS_KEPT", 100)
    monkeypatch.setattr(stepwise, "Observer", lambda *given: made.append(1) or new(*given))
    pd.testing.assert_frame_equal(simulate(), kept)
    assert len(made) == 3


@pytest.mark.parametrize(
    ("routes", "hierarchical", "message"),
    [(300, False, r'too large for "long".*at most 1,000'), (20, True, "covers 200 at most")],
)
def test_a_model_past_a_limit_is_refused_before_any_job(routes, hierarchical, message):
    task, stages = task_from(dumps(star(40))), []
    short, long = (
        cogmaze.simulate("Paths.DRL", task, sessions=1, routes=n).assign(subject=name)
        for name, n in (("brief", 20), ("long", routes))
    )
    with pytest.raises(cogmaze.CogmazeError, match=message):
        cogmaze.fit(
            cogmaze.read_visits(pd.concat([short, long]), task),
            "Paths.DRL+bias",
            hierarchical=hierarchical,
            progress=lambda *stage: stages.append(stage),
        )
    assert stages == []
