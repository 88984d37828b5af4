"""Array aliases, and the index arithmetic of ragged arrays stored flat."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def boundaries(lengths: ArrayLike) -> Ints:
    """Return where each run starts in a flat array, and then where the last one stops."""
    return np.concatenate(([0], np.cumsum(lengths))).astype(np.int64)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Concatenate ``range(start, start + length)`` for each start and length."""
    edges = boundaries(lengths)
    return np.arange(edges[-1]) + np.repeat(starts - edges[:-1], lengths)
