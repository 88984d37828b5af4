"""Plain simulated swimmers and Barnes-maze searchers. They share no code with cogmaze.

A swimmer moves freely in a pool, with no cells. A searcher picks holes by a rule of thumb.
"""

import math
import random

import pandas as pd

FRAME, LONGEST_TRIAL = 0.2, 60
SWIMMERS, SEARCHERS = ("wall", "roam", "seek"), ("random", "serial", "spatial")


def turn_towards(heading, bearing):
    return math.remainder(bearing - heading, math.tau)


def swim(kind, rng, radius=100, platform=(-40, 30), size=6, is_probe=False):
    """Return one trial's points (time, x, y). It ends 2 s after the platform is reached."""
    angle = rng.uniform(0, math.tau)
    x, y = 0.93 * radius * math.cos(angle), 0.93 * radius * math.sin(angle)
    way, speed = rng.choice([-1, 1]), rng.uniform(0.2, 0.3) * radius
    heading = angle + (way * math.pi / 2 if kind == "wall" else math.pi + rng.gauss(0, 0.6))
    points, frames_left = [], round(LONGEST_TRIAL / FRAME)
    while frames_left:
        points.append((len(points) * FRAME, x + rng.gauss(0, 0.3), y + rng.gauss(0, 0.3)))
        frames_left -= 1
        if math.dist((x, y), platform) < 0.8 * size and not is_probe:
            frames_left = min(frames_left, 10)
            continue
        out, angle = math.hypot(x, y) / radius, math.atan2(y, x)
        if kind == "wall":
            heading += 0.6 * turn_towards(heading, angle + way * (math.pi / 2 + 4 * (out - 0.93)))
        elif kind == "seek":
            heading += 0.3 * turn_towards(heading, math.atan2(platform[1] - y, platform[0] - x))
        elif out > 0.85:
            heading += 0.4 * turn_towards(heading, angle + math.pi)
        heading += rng.gauss(0, 0.25)
        x, y = x + speed * FRAME * math.cos(heading), y + speed * FRAME * math.sin(heading)
        if (out := math.hypot(x, y) / (0.97 * radius)) > 1:
            x, y = x / out, y / out
    return points


def swimmers(kinds, seed, n_subjects=8, sessions=3, trials=4, **pool):
    """Return tracks, with each trial's true `kind`, which is drawn from `kinds`."""
    rng, rows = random.Random(seed), []
    for subject, session, trial in _trials(n_subjects, sessions, trials):
        kind = rng.choice(kinds)
        rows += [(subject, session, trial, kind, *point) for point in swim(kind, rng, **pool)]
    columns = ["subject", "session", "trial", "kind", "time", "x", "y"]
    return pd.DataFrame(rows, columns=columns).round(2).assign(simulated="swimmers")


def search(kind, rng, n_holes=20, goal=0):
    """Return the holes that one trial tries, from the centre to the goal."""
    holes, way = [], rng.choice([-1, 1])
    while goal not in holes and len(holes) < 60:
        if kind == "spatial":
            hole = goal + round(rng.gauss(0, 1.2))
        elif kind == "serial" and holes:
            hole = holes[-1] + way * rng.choice([1, 1, 1, 1, 2])
        else:
            hole = rng.randrange(n_holes)
        if [hole % n_holes] != holes[-1:]:
            holes.append(hole % n_holes)
    return holes


def searchers(kinds, seed, n_subjects=10, sessions=5, trials=4, **maze):
    """Return a log of holes, with each trial's true `kind`."""
    rng, rows = random.Random(seed), []
    for subject, session, trial in _trials(n_subjects, sessions, trials):
        kind = rng.choice(kinds)
        rows += [(subject, session, trial, kind, n) for n in ("centre", *search(kind, rng, **maze))]
    columns = ["subject", "session", "trial", "kind", "node"]
    return pd.DataFrame(rows, columns=columns).astype({"node": str}).assign(simulated="searchers")


def _trials(n_subjects, sessions, trials):
    for subject in range(1, n_subjects + 1):
        for session in range(1, sessions + 1):
            yield from ((f"sim{subject}", session, trial) for trial in range(1, trials + 1))
