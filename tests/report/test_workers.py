"""Figures are the same whoever draws them."""

import matplotlib
import pytest

import cogmaze
from cogmaze.api.saved import render
from cogmaze.report import gallery, workers


@pytest.fixture
def results(small_csv, monkeypatch):
    monkeypatch.setattr(workers, "LEAST_SHARE", 1)
    return cogmaze.fit(cogmaze.read_visits(small_csv), ["Paths.Q", "Turns.DRL"], quick=True)


def test_a_second_process_draws_half_and_changes_nothing(results, monkeypatch):
    drawn, draw = [], gallery.draw_figure
    monkeypatch.setattr(
        gallery, "draw_figure", lambda *given: drawn.append(given[1]) or draw(*given)
    )
    with matplotlib.rc_context({"axes.grid": True, "font.size": 20}):
        shared = render([results], jobs=2)
    subjects = {arguments[1] for arguments in drawn if arguments[0] is results}
    assert subjects & set(results.subjects) == set(results.subjects[::2])
    assert shared == render([results], jobs=1)


def test_a_process_that_fails_costs_only_time(results, monkeypatch):
    monkeypatch.setattr(workers, "_only", lambda *_: None)
    assert render([results], jobs=2) == render([results], jobs=1)
