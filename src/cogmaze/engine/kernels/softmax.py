"""The choice rule: a softmax over the options' summed preferences, mixed with a lapse.

    S_i = exp(x_i - max x) / Σ_j exp(x_j - max x)
    P_i = (1 - lapse) S_i + lapse / n

The kernels that take derivatives compute S in the form that those need: from square roots in
`derivatives` and `nudges`, and from each other option's lead over the chosen one in `states`.
"""

from typing import Any

from cogmaze.engine.lanes import spread
from cogmaze.jit import inline
from cogmaze.rules import exp, maximum

Lanes = Any


@inline
def exponentiate(preferences: Any, n_options: int, out: Any) -> tuple[Lanes, Lanes]:
    """Write exp(x_i - max x) to `out`, which may be `preferences`. Return max x, and their sum."""
    largest = preferences[0]
    total = spread(0.0)
    for rank in range(1, n_options):
        largest = maximum(largest, preferences[rank])
    for rank in range(n_options):
        out[rank] = each = exp(preferences[rank] - largest)
        total += each
    return largest, total


@inline
def with_lapse(softmax: Lanes, lapse: Lanes, n_options: int) -> Lanes:
    """Return an option's probability P, given its softmax probability S."""
    return (1.0 - lapse) * softmax + lapse / n_options
