"""Settings: what a task file or a user says about a parameter."""

import re
from dataclasses import dataclass, replace
from typing import Self

from cogmaze.engine.variation import Variation
from cogmaze.errors import CogmazeError
from cogmaze.parameters import Parameter
from cogmaze.task.task import Task


@dataclass(frozen=True)
class Setting:
    """A change to one parameter. `rule` limits it to one rule."""

    parameter: str
    rule: str | None = None
    value: float | None = None
    """Fix the parameter at this; with None, fit it."""
    bounds: tuple[float, float] | None = None
    variation: Variation | None = None
    """Give it one value for each level of a column."""

    @classmethod
    def named(cls, name: str, value: float | None, bounds: tuple[float, float] | None) -> Self:
        """Read a name such as ``alpha``, ``DRL.alpha`` or ``bias@distance_1.41``."""
        scoped = re.fullmatch(r"(\w+)\.(.+)", name)
        return (
            cls(scoped[2], scoped[1], value, bounds) if scoped else cls(name, None, value, bounds)
        )

    def apply(self, parameter: Parameter) -> Parameter:
        """Return a parameter with these bounds, fixed at this value or else free."""
        low, high = self.bounds or (parameter.low, parameter.high)
        value = min(max(parameter.default, low), high) if self.value is None else self.value
        try:
            return replace(
                parameter, low=low, high=high, default=value, fixed=self.value is not None
            )
        except CogmazeError as error:
            raise CogmazeError(f"{self.parameter}: {error}") from None


def task_settings(task: Task) -> list[Setting]:
    return [
        Setting.named(
            name,
            value=given if isinstance(given, float) else None,
            bounds=given if isinstance(given, tuple) else None,
        )
        for name, given in task.file.parameters.items()
    ]
