"""Anything that has a number for each subject, and so can be compared between groups."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from cogmaze.arrays import Bools, Floats, Ints

BEHAVIOUR, PARAMETER, CONDITION = "behaviour", "parameter", "condition"


@dataclass(frozen=True, eq=False)
class Measure:
    """A quantity that is compared between groups in one test."""

    kind: str
    name: str
    values: Floats
    levels: tuple[str, ...] = ("",)
    on_bound: Bools = field(default_factory=lambda: np.zeros((1, 1), np.bool_))
    column: str = ""
    is_share: bool = False

    def __post_init__(self) -> None:
        # Round, so that values which differ only by floating-point error tie in a test by ranks.
        values = np.asarray(self.values, np.float64).reshape(-1, len(self.levels)).round(9)
        flags = np.reshape(self.on_bound, (len(self.on_bound), -1))
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "on_bound", np.broadcast_to(flags, values.shape))

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.name

    def take(self, rows: Ints | Bools) -> "Measure":
        return replace(self, values=self.values[rows], on_bound=self.on_bound[rows])

    def off_bounds(self) -> "Measure":
        """Return it with each value that is on a bound moved to the median of the others."""
        values = self.values.copy()
        for column, flags in zip(values.T, self.on_bound.T, strict=True):
            others = column[~flags & ~np.isnan(column)]
            column[flags] = np.median(others) if len(others) else 0
        return replace(self, values=values)

    def differences(self) -> Iterator[tuple[str, str, "Measure"]]:
        """Yield each two conditions, with the later less the earlier in each subject."""
        for (i, a), (j, b) in combinations(enumerate(self.levels), 2):
            values, flags = self.values[:, j] - self.values[:, i], self.on_bound[:, [i, j]]
            name = f"{self.name}, {b} less {a}"
            yield a, b, Measure(CONDITION, name, values, on_bound=flags[:, 0] | flags[:, 1])

    def between_subjects(self) -> list["Measure"]:
        """Return what groups are compared in: itself, or its mean and changes over conditions."""
        if not self.column:
            return [self]
        flags = np.asarray(self.on_bound.any(axis=1))
        mean = Measure(self.kind, self.name, self.values.mean(axis=1), on_bound=flags)
        return [mean, *(each for a, _, each in self.differences() if a == self.levels[0])]


Accounts = Callable[[], Mapping[str, Sequence[Measure]]]
"""Returns the measures under each other *account* (a variant of the model), by its name. That
takes fitting, so it is called only once a difference is significant."""
