import numba
import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from cogmaze.engine.lanes import LANES
from cogmaze.engine.memory import view_table
from cogmaze.rules import exp, log, maximum, minimum, sqrt, where


@numba.njit
def exponentiate(rows):
    table = view_table(rows, len(rows))
    for i in range(len(table)):
        table[i] = exp(table[i])


def formula(a, b):
    total = 0.0
    for _ in range(2):
        total += where(a > b, a / 2, -b) + (a <= 1) * log(abs(a) + 1) - sqrt(abs(b)) ** 3
    return maximum(total, a) + minimum(b, 0.5) + max(a, 1.0) + (a == b) - (a != b)


compiled_formula = numba.njit(formula)


@numba.njit
def apply_formula(rows):
    table = view_table(rows, 3)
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
