"""Time and peak memory of `cogmaze visits`, on simulated sessions of 20 minutes at 60 Hz."""

from pathlib import Path
from tempfile import TemporaryDirectory

from measure import COMMAND, process

import cogmaze

FPS, SECONDS, SESSIONS = 60, 1200, 20
MAZE = """
base = "tmaze"
[zones]
LF = { centre = [100, 500], radius = 45 }
RF = { centre = [700, 500], radius = 45 }
B = { centre = [400, 500], radius = 45 }
A = { centre = [400, 100], radius = 45 }
"""


def write_tracks(folder: Path, task: Path) -> None:
    """Write one rat's sessions, and link them under the names of nine more."""
    table = cogmaze.simulate("Turns.DRL", str(task), sessions=SESSIONS, routes=250)
    for track in cogmaze.simulate_tracks(cogmaze.read_visits(table, task), fps=FPS):
        assert len(track.frames) >= FPS * SECONDS
        first = folder / f"rat0_day{track.session}.csv"
        track.frames[: FPS * SECONDS].to_csv(first, index=False)
        for rat in range(1, 10):
            (folder / f"rat{rat}_day{track.session}.csv").hardlink_to(first)


def convert(files: list[Path], task: Path) -> tuple[float, float]:
    """Return the seconds and peak megabytes of the whole command, start-up included."""
    options = ["--task", task, "--pattern", "{subject}_day{session}", "--overwrite"]
    return process(*COMMAND, "visits", *files, *options, "--out", task.parent / "visits.csv")


def main() -> None:
    with TemporaryDirectory() as name:
        folder, task = Path(name), Path(name) / "maze.toml"
        task.write_text(MAZE)
        write_tracks(folder, task)
        batches = [sorted(folder.glob(pattern)) for pattern in ("rat0_*", "rat*")]
        seconds = []
        for files in batches:
            taken, megabytes = convert(files, task)
            seconds.append(taken)
            print(f"{len(files):>3} simulated sessions: {taken:5.1f} s, {megabytes:.0f} MB")
    print(f"ratio of times: {seconds[1] / seconds[0]:.1f}")
