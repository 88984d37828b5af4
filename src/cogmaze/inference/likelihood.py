"""The likelihood as the optimisers see it: a function on the unit cube."""

from collections.abc import Mapping
from copy import copy
from typing import Self

import numpy as np

from cogmaze.arrays import Floats
from cogmaze.data.subject import Subject
from cogmaze.engine.model import Model
from cogmaze.engine.replay import Replay, as_row
from cogmaze.rules import Parameter

_PROBE_STEP = 0.137


class Likelihood:
    """A subject's log-likelihood under a model, over the parameters named in `free`.

    Calling it maps points (rows) of the unit cube to log-likelihoods. It serves one thread.
    """

    def __init__(self, model: Model, subject: Subject) -> None:
        self.model = model
        self.replay = Replay(model, subject)
        self._arrange([n for n, p in model.parameters.items() if not p.fixed], model.defaults)

    def _arrange(self, free: list[str], held: Mapping[str, float]) -> None:
        parameters = [self.model.parameters[name] for name in free]
        self.free = free
        self._held = as_row(self.model, held)
        self._columns = np.flatnonzero([name in free for name in self.model.parameters])
        self._low = np.array([p.low for p in parameters], dtype=np.float64)
        self._high = np.array([p.high for p in parameters], dtype=np.float64)
        self._knee = np.array([_knee(p) for p in parameters], dtype=np.float64)
        self._origin = np.arcsinh(self._low / self._knee)
        self._span = np.arcsinh(self._high / self._knee) - self._origin

    def holding(self, values: Mapping[str, float]) -> Self:
        """Return this likelihood with some more parameters held at given values."""
        other = copy(self)
        held = dict(zip(self.model.parameters, self._held[0], strict=True)) | dict(values)
        other._arrange([name for name in self.free if name not in values], held)
        return other

    def __call__(self, points: Floats) -> Floats:
        return self.replay.log_likelihood(self.rows(points))

    def rows(self, points: Floats) -> Floats:
        """Return all the model's parameters at each point."""
        rows = self._held.repeat(len(points), axis=0)
        inside = self._knee * np.sinh(self._origin + self._span * points)
        inside = np.where(points < 1, inside, self._high)
        rows[:, self._columns] = np.where(points > 0, inside, self._low)
        return rows

    def values(self, point: Floats) -> dict[str, float]:
        return dict(zip(self.model.parameters, self.rows(point[None])[0].tolist(), strict=True))

    def point(self, values: Mapping[str, float]) -> Floats:
        """Return the point nearest to these values; defaults stand in for any not given."""
        given = [values.get(name, self.model.parameters[name].default) for name in self.free]
        return np.clip((np.arcsinh(given / self._knee) - self._origin) / self._span, 0, 1)

    def without_inert(self) -> Self:
        """Hold at their defaults the parameters that cannot affect the likelihood.

        Which they are depends on rule, maze and data (gamma with one session, lambda in one-step
        episodes, the bias of a place never reached), so each is moved, at several points, to see.
        """
        n, default = len(self.free), self.point({})
        inert, probed = np.ones(n, dtype=np.bool_), False
        steps = np.vstack([np.zeros(n), _PROBE_STEP * np.eye(n)])
        for base in (default, 0.5 * default + 0.3, np.full(n, 0.1)):
            if not inert.any():
                break
            found = self(base + np.where(base < 0.5, steps, -steps))
            if np.isfinite(found[0]):
                inert &= np.abs(found[1:] - found[0]) < 1e-9
                probed = True
        names = [name for name, is_inert in zip(self.free, inert & probed, strict=True) if is_inert]
        return self.holding({name: self.model.parameters[name].default for name in names})


def _knee(parameter: Parameter) -> float:
    """Return the size below which a parameter's axis is linear, and above which logarithmic.

    So a "log" scale can reach 0, and pass through it.
    """
    size = max(abs(parameter.low), abs(parameter.high))
    if parameter.scale == "linear":
        return size * 1e6
    return size / (20 if parameter.low < 0 < parameter.high else 500)
