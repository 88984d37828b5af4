"""A reward function that is stored with results runs only when the user passes its task file."""

import shutil

import pytest

import cogmaze


def test_a_stored_reward_function_is_not_run_unasked(tmp_path):
    ran, own = tmp_path / "ran", tmp_path / "task.toml"
    (tmp_path / "pay.py").write_text(
        f"open({str(ran)!r}, 'w').close()\ndef chance(route, history, columns):\n    return 0.5\n"
    )
    own.write_text('trials.options = ["a", "b"]\nrewards.function = "pay.py:chance"')
    table = cogmaze.simulate("Paths.Q", str(own), sessions=2, routes=20)
    fitted = cogmaze.fit(cogmaze.read_visits(table, own), models=["Paths.Q"], quick=True, jobs=1)
    folder = fitted.save(tmp_path / "results")
    ran.unlink()

    results = cogmaze.load_results(folder)
    for source in ({"task": results.task}, {"like": results.data}):
        with pytest.raises(cogmaze.CogmazeError, match="not run unasked"):
            cogmaze.simulate("Paths.Q", **source)
    cogmaze.fit(results.data, models=["Paths.Q"], quick=True, jobs=1)
    assert not ran.exists()

    copy = shutil.copy(folder / "task.toml", folder / "code/task.toml")
    assert len(cogmaze.simulate("Paths.Q", str(copy), like=results.data)) == 40
    assert ran.exists()
