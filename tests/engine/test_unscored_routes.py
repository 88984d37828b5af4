"""An unscored route teaches as usual, but counts for nothing."""

import math

import numpy as np
import pytest
from engine.cases import SIX_ARM, Case, Term, exactly, random_log
from helpers import subject_from

from cogmaze.inference.fitting import fit_model
from cogmaze.inference.optimise import refine
from cogmaze.models.baselines import fit_baselines

SUM = [Term("Q"), Term("habit", ("place",)), Term("bias", ("back",)), Term("lapse")]


def prepare(map_name, terms):
    rng = np.random.default_rng(0)
    case, sessions = Case(SIX_ARM, SIX_ARM.maps[map_name], terms), random_log(SIX_ARM, rng)
    whole = subject_from(SIX_ARM, sessions)
    hidden = rng.random(whole.n_routes) < 0.4
    return case, sessions, whole, hidden, case.values_for(whole, rng)


@pytest.mark.parametrize(("map_name", "terms"), [("Turns", SUM), ("Paths", [Term("ActorCritic")])])
def test_the_other_routes_score_as_they_did(map_name, terms):
    case, sessions, whole, hidden, values = prepare(map_name, terms)
    animal, part = case.animal(values), whole.leaving_unscored(hidden)
    animal.log_likelihood(sessions)
    expected, likelihood = np.where(hidden, 0, animal.by_route), case.model.likelihood(part)
    assert part.digest != whole.digest
    np.testing.assert_allclose(likelihood.by_route(likelihood.row(values))[0], expected)
    assert likelihood.total(likelihood.row(values))[0] == exactly(expected.sum())
    assert fit_model(case.model, part, refine, 0).n_routes == (~hidden).sum()


def test_the_gradient_leaves_them_out_too():
    case, _, whole, hidden, values = prepare("Turns", SUM)
    likelihood = case.model.likelihood(whole.leaving_unscored(hidden))
    row = likelihood.row(values)
    _, gradient, _ = likelihood.derivatives(row, np.full(row.shape, 1e-7), np.arange(row.size))
    steps = 1e-5 * np.eye(row.size)
    slopes = (likelihood.total(row + steps) - likelihood.total(row - steps)) / 2e-5
    np.testing.assert_allclose(gradient[0], slopes, atol=1e-4)


def test_baselines_leave_them_out():
    sessions = [[(node, 1, 0) for node in ["0", "J1", "1", "J1", "0", "J1", "1", "J1", "J2", "2"]]]
    subject = subject_from(SIX_ARM, sessions).leaving_unscored([3])
    chance, fixed = fit_baselines(SIX_ARM, subject, np.ones(subject.n_scored, bool), [])
    assert chance.log_likelihood == exactly(3 * math.log(1 / 5))
    assert fixed.log_likelihood == 0
