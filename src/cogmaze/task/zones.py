"""The part of a task file that says where each node lies in a tracker's coordinates."""

from pydantic import BaseModel, ConfigDict


class Zone(BaseModel):
    """A circle or a polygon."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    centre: tuple[float, float] | None = None
    radius: float | None = None
    polygon: list[tuple[float, float]] | None = None
