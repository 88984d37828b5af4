"""The kernel that multiplies tall matrices gives NumPy's product."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cogmaze.engine.kernels.products import CHUNK, multiply
from cogmaze.engine.lanes import LANES


@given(
    n_rows=st.integers(0, 3 * CHUNK),
    columns=st.lists(st.integers(0, 2 * LANES - 1), max_size=8),
    n_blocks=st.integers(1, 3),
)
def test_any_columns_times_any_blocks(n_rows, columns, n_blocks):
    rng = np.random.default_rng(n_rows)
    a = rng.normal(size=(n_rows, 2 * LANES))
    b = rng.normal(size=(n_rows, n_blocks * LANES))
    out = np.zeros((len(columns), b.shape[1]))
    multiply(a, np.array(columns, np.int64), b, out)
    np.testing.assert_allclose(out, a[:, columns].T @ b, atol=1e-11)
