"""Following one animal among a file's tracks, so that two are never mixed."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from cogmaze.arrays import Bools, Floats, Ints
from cogmaze.errors import CogmazeError, at, listing
from cogmaze.task.names import Names

JOINED = "tracks that follow one another are joined as one animal. To follow one, use --individual."
ABSENT = "sessions that do not show this individual are left out."

# SLEAP starts a new track whenever it has lost an animal. Any other name was given by a person.
_UNNAMED = re.compile(r"(track[_ ]?\d+)?", re.IGNORECASE)
# If a larger share of frames than this has two points, there are two animals.
MOST_DOUBLES = 0.05


def choose_tracks(given: str | None, found: Sequence[str], source: str) -> list[str]:
    """Return the tracks that may be the wanted animal's. `given` is one name, or several: a,b."""
    if given is None:
        if len(found) > 1 and not all(map(_UNNAMED.fullmatch, found)):
            raise _which(found, source)
        return list(found)
    if not any(found):
        raise CogmazeError(
            f"{source}: it names no individuals, so --individual cannot pick one. Leave the option "
            "out or, if a column tells animals apart, pass --column individual=HEADER."
        )
    names = Names(filter(None, found))
    with at(source):
        wanted = [given] if names.fitting(given) else given.split(",")
        return list(dict.fromkeys(names.look_up(name.strip(), "individual") for name in wanted))


def in_each_session(
    given: str | None, sessions: Sequence[Sequence[str]], source: str, *, are_one_subject: bool
) -> dict[int, str | None]:
    """Return the index of each session that shows the wanted animal, with its names there.

    `sessions` has each one's tracks. With `are_one_subject`, the same animal must be followed in
    all of them.
    """
    if given is None and not are_one_subject:
        return dict.fromkeys(range(len(sessions)))
    wanted = choose_tracks(given, list(dict.fromkeys(chain(*sessions))), source)
    shown = {}
    for i, tracks in enumerate(sessions):
        if here := [track for track in tracks if track in wanted]:
            shown[i] = ",".join(here) if given else given
    return shown


def one_row_a_moment(
    clock: Floats, seen: Bools, tracks: Sequence[str], given: str | None, source: str
) -> tuple[Floats, Ints]:
    """Return the moments in order, and for each the row that shows the animal, or else -1.

    `seen` marks the rows in which one of the chosen `tracks` has a point.
    """
    moments, at = np.unique(clock, return_inverse=True)
    claims = np.bincount(at[seen], minlength=len(moments))
    n_doubles = (claims > 1).sum()
    if n_doubles and given is None and len(tracks) > 1:
        raise _which(tracks, source)
    if n_doubles > MOST_DOUBLES * (claims > 0).sum():
        mend = "Name tracks that follow one another" if given else "Give each animal its own track"
        raise CogmazeError(
            f"{source}: {n_doubles:,} frames have more than one point for "
            f"{listing(filter(None, tracks)) or 'the animal'}, so these are not one animal in one "
            f"recording. {mend}, and each recording its own session."
        )
    row = np.full(len(moments), -1)
    row[at[seen]] = np.flatnonzero(seen)
    return moments, np.where(claims == 1, row, -1)


def points_at(xy: Floats, row: Ints) -> Floats:
    """Return the points in these rows, with none for row -1."""
    return np.vstack([xy, [np.nan, np.nan]])[row]


def _which(found: Sequence[str], source: str) -> CogmazeError:
    """Return the error that asks which individual to follow."""
    names = listing((name or "one with no track" for name in found), 40)
    return CogmazeError(
        f"{source}: more than one individual is tracked ({names}). "
        "Choose one with --individual, or join one animal's tracks with --individual A,B."
    )
