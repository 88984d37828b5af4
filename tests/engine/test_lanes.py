"""Arithmetic on many parameter sets at once."""

import math

import numba
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cogmaze.engine.lanes import LANES
from cogmaze.engine.types import view_table
from cogmaze.rules import exp, log, maximum, minimum, sqrt, where


@numba.njit
def exponentiate(rows):
    table = view_table(rows, 0)
    for i in range(len(rows)):
        table[i] = exp(table[i])


@numba.njit
def take_logarithms(rows):
    table = view_table(rows, 0)
    for i in range(len(rows)):
        table[i] = log(table[i])


@numba.njit
def take_extremes(rows):
    table = view_table(rows, 0)
    a, b = table[0], table[1]
    table[2], table[3], table[4], table[5] = maximum(a, b), max(a, b), minimum(a, b), min(a, b)
    table[6], table[7] = maximum(a, 0), minimum(0, a)


def formula(a, b):
    total = 0.0
    for _ in range(2):
        total += where(a > b, a / 2, -b) + (a <= 1) * log(abs(a) + 1) - sqrt(abs(b)) ** 3
    return maximum(total, a) + minimum(b, 0.5) + max(a, 1.0) + (a == b) - (a != b)


compiled_formula = numba.njit(formula)


@numba.njit
def apply_formula(rows):
    table = view_table(rows, 0)
    table[2] = compiled_formula(table[0], table[1])


def test_exp_is_right_to_a_few_units_in_the_last_place():
    x = np.linspace(-708, 709, 2000 * LANES).reshape(-1, LANES)
    found = x.copy()
    exponentiate(found)
    np.testing.assert_allclose(found, np.exp(x), rtol=1e-15)


def test_exp_keeps_infinity_and_nan():
    rows = np.resize([-np.inf, -1e300, -750, 0, 750, 1e300, np.inf, np.nan], (1, LANES))
    exponentiate(rows)
    np.testing.assert_array_equal(rows[0, :8], [0, 0, 0, 1, np.inf, np.inf, np.inf, np.nan])


@given(st.lists(st.floats(-100, 100), min_size=2 * LANES, max_size=2 * LANES))
@example([1.0] * 2 * LANES)
def test_each_lane_computes_what_plain_python_does(numbers):
    rows = np.resize(numbers, (3, LANES))
    apply_formula(rows)
    expected = [formula(a, b) for a, b in rows[:2].T.tolist()]
    np.testing.assert_allclose(rows[2], expected, rtol=1e-12, atol=1e-10)


def test_log_is_right_to_a_few_units_in_the_last_place():
    near_one = 1 + np.geomspace(1e-16, 0.5, 100 * LANES) * [[1], [-1]]
    edges = np.resize([5e-324, 2.0**-1022, 2.0**-1000, 0.5**0.5, 1, 2**0.5, 1.79e308], LANES)
    wide = np.geomspace(5e-324, 1e308, 2000 * LANES)
    x = np.concatenate([wide, *near_one, edges, np.nextafter(edges, 1)]).reshape(-1, LANES)
    found = x.copy()
    take_logarithms(found)
    np.testing.assert_allclose(found, np.log(x), rtol=1e-15)


def test_log_keeps_to_the_standard_outside_its_range():
    rows = np.resize([0.0, -0.0, np.inf, -5e-324, -1, -np.inf, np.nan, -np.nan], (1, LANES))
    take_logarithms(rows)
    np.testing.assert_array_equal(rows[0, :8], [-np.inf, -np.inf, np.inf, *[np.nan] * 5])


def test_compiled_extremes_keep_nan_from_either_side():
    numbers, rows = [np.nan, -np.inf, -1, 2], np.empty((8, LANES))
    a, b = rows[:2] = np.resize(np.repeat(numbers, 4), LANES), np.resize(numbers, LANES)
    take_extremes(rows)
    expected = [
        *[np.maximum(a, b)] * 2,
        *[np.minimum(a, b)] * 2,
        np.maximum(a, 0),
        np.minimum(0, a),
    ]
    np.testing.assert_array_equal(rows[2:], expected)


@pytest.mark.parametrize("extreme", [maximum, minimum])
def test_plain_extremes_keep_nan_from_either_side(extreme):
    assert math.isnan(extreme(math.nan, 0))
    assert math.isnan(extreme(0, math.nan))
