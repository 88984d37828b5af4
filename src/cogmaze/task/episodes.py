"""Where episodes end. The simulator compiles `ends_episode`, so it takes only numbers."""

from typing import Literal, get_args

EpisodeRule = Literal["return", "route", "reward", "session"]
EPISODE_RULES: tuple[str, ...] = (*get_args(EpisodeRule), "trial")
RETURN, ROUTE, REWARD = range(3)


def ends_episode(rule: int, home: int, start: int, end: int, rewarded: bool) -> bool:
    """Say whether a piece from feeder `start` to feeder `end` ends its episode.

    `home` is the session's first feeder: under the return rule every episode starts there.
    A session's or a trial's last piece ends its episode under any rule; that is left to the caller.
    """
    if rule == RETURN:
        return end == home and start != home
    return rule == ROUTE or (rule == REWARD and rewarded)
