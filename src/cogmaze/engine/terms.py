"""Terms that can be added to any rule, and their parameters. The kernels carry them out."""

from cogmaze.engine.chart import Chart
from cogmaze.rules import Parameter
from cogmaze.task.task import plain_name

TERMS = ("temperature", "bias", "habit", "forget", "carry")
BIAS_LIMIT = 8
BIAS_PREFIX = "bias_"

TERM_PARAMETERS = {
    "habit": {
        "habit_weight": Parameter(-10, 10, default=1, scale="log"),
        "habit_rate": Parameter(1e-4, 1, default=0.1, scale="log"),
    },
    "forget": {"forget_factor": Parameter(0, 1, default=0.8)},
}
KINDS_OF_HABIT = (
    {"habit_weight": -1.0, "habit_rate": 1.0},
    {"habit_weight": 1.0, "habit_rate": 0.5},
    {"habit_weight": 2.0, "habit_rate": 0.02},
)
"""Avoiding the last choice, repeating it, and a slow habit: each may be a maximum of its own."""
SWITCHED_OFF = {"habit_weight": 0.0, "forget_factor": 1.0}
"""Values at which a term has no effect. A bias has none at its default."""


def bias_slots(chart: Chart) -> dict[str, int]:
    """Name the slots that have a bias: all but the first of each decision, which is held at 0.

    A name lists the nodes from the feeder to the action's end, as in ``bias_LF-A-B``.
    """
    return {
        BIAS_PREFIX + "-".join(map(plain_name, passed + action[1:])): slot
        for slot, (passed, action) in enumerate(chart.actions)
        if slot != chart.slots.first[slot]
    }
