"""The product Aᵀ·B of two tall matrices. For so few columns, BLAS takes three times as long."""

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.lanes import LANES, spread
from cogmaze.engine.pointers import point_to
from cogmaze.engine.types import view_table
from cogmaze.jit import kernel

CHUNK = 96
"""So many rows of both matrices stay in the L1 cache."""


@kernel
def multiply(a: Floats, columns: Ints, b: Floats, out: Floats) -> None:
    """Add the products of some `columns` of `a` (rows, any) with `b` (rows, blocks × LANES).

    `out` is (columns, blocks × LANES). Three sums at a time stay in registers on any processor.
    """
    n_blocks = b.shape[1] // LANES
    last = len(columns) - 1
    for start in range(0, len(a), CHUNK):
        for block in range(n_blocks):
            lanes = view_table(b, block)
            sums = view_table(out, block)
            for i in range(0, len(columns), 3):
                first = point_to(a, columns[i])
                second = point_to(a, columns[min(i + 1, last)])
                third = point_to(a, columns[min(i + 2, last)])
                x = y = z = spread(0.0)
                for row in range(start, min(start + CHUNK, len(a))):
                    other = lanes[row * n_blocks]
                    x = x + first[row * a.shape[1]] * other
                    y = y + second[row * a.shape[1]] * other
                    z = z + third[row * a.shape[1]] * other
                sums[i * n_blocks] += x
                if i + 1 <= last:
                    sums[(i + 1) * n_blocks] += y
                if i + 2 <= last:
                    sums[(i + 2) * n_blocks] += z
