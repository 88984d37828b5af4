"""Time every command, on a small simulated input and on one of ten times the size.

    python benchmarks/commands.py [--cold] [COMMAND ...]

Each is timed as a whole process, in a pseudo-terminal, and as the Python call that does its work.
"silent" is the longest that the terminal shows nothing new. With `--cold`, each is also timed on
the small input with no compiled kernels on disk. It needs Linux or macOS.
"""

import argparse
import os
import pty
import subprocess
import time
from contextlib import chdir, suppress
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import COMMAND, seconds

import cogmaze

MODEL = "Turns.Q"
VALUES = {"alpha": 0.2, "discount": 0.5, "decay": 0.02, "inverse_temperature": 5}
POOL = """base = "water-maze"
[arena]
centre = [0, 0]
radius = 75
goal = { centre = [-27, 27], radius = 6 }
"""
SIZES = {
    "small": {"subjects": 2, "sessions": 4},
    "10 × subjects": {"subjects": 20, "sessions": 4},
    "10 × routes": {"subjects": 2, "sessions": 40},
}


def rats():
    return cogmaze.read_visits("rats.csv")


def swims():
    return cogmaze.read_visits("swims.csv", "pool.toml")


def list_commands(subjects, sessions):
    """Return each command's arguments, and its Python call. Later ones read what earlier wrote."""
    size = f"--subjects {subjects} --sessions {sessions}"
    settings = " ".join(f"--set {name}={value}" for name, value in VALUES.items())
    tracks = {"pattern": "{subject}_day{session}"}
    pool = "--task pool.toml --pattern {subject}_day{session}"
    return {
        "simulate": (
            f"simulate --model {MODEL} {size} --out rats.csv --overwrite",
            lambda: cogmaze.simulate(MODEL, subjects=subjects, sessions=sessions),
        ),
        "check": ("check rats.csv", rats),
        "score": (
            f"score rats.csv --model {MODEL} {settings}",
            lambda: cogmaze.score(rats(), MODEL, values=VALUES),
        ),
        "fit --quick": (
            "fit rats.csv --quick --out quick --overwrite",
            lambda: cogmaze.fit(rats(), quick=True).save("quick", overwrite=True),
        ),
        "fit": (
            "fit rats.csv --out fit --overwrite",
            lambda: cogmaze.fit(rats()).save("fit", overwrite=True),
        ),
        "search": (
            "search rats.csv --out search --overwrite",
            lambda: cogmaze.search(rats()).save("search", overwrite=True),
        ),
        "report": ("report fit", lambda: cogmaze.rebuild_report(["fit"])),
        "export": ("export fit --out choices.csv --overwrite", lambda: cogmaze.export("fit")),
        "recover": (
            f"recover --model DRL --simulations {subjects} --sessions {sessions} --out r "
            "--overwrite",
            lambda: cogmaze.recover(models="DRL", simulations=subjects, sessions=sessions),
        ),
        "power": (
            f"power --model {MODEL} --change alpha=0.5 --subjects {4 * subjects} "
            f"--sessions {sessions} --out power --overwrite",
            lambda: cogmaze.power(
                model=MODEL, change={"alpha": 0.5}, subjects=[4 * subjects], sessions=[sessions]
            ),
        ),
        "design": (
            f"design --model {MODEL} --model Paths.Q --claim junctions --sessions {sessions} "
            f"--simulations {2 * subjects} --out design --overwrite",
            lambda: cogmaze.design(
                models=[MODEL, "Paths.Q"],
                claim="junctions",
                simulations=2 * subjects,
                sessions=[sessions],
            ),
        ),
        "simulate-tracks": (
            "simulate-tracks swims.csv --task pool.toml --fps 10 --out tracks{again}",
            lambda: list(cogmaze.simulate_tracks(swims(), fps=10)),
        ),
        "visits": (
            f"visits tracks {pool} --out visits.csv --overwrite",
            lambda: cogmaze.extract_visits("tracks", "pool.toml", **tracks),
        ),
        "fit, of tracks": (
            f"fit tracks {pool} --out pool --overwrite",
            lambda: cogmaze.fit(cogmaze.read_data("tracks", "pool.toml", **tracks)).save(
                "pool", overwrite=True
            ),
        ),
    }


def in_a_terminal(arguments, **environment):
    """Return a command's seconds, and the longest that it writes nothing."""
    ours, theirs = pty.openpty()
    streams = {"stdout": theirs, "stderr": theirs}
    environment = os.environ | {"TERM": "xterm"} | environment
    times = [time.perf_counter()]
    with subprocess.Popen([*COMMAND, *arguments.split()], env=environment, **streams) as command:
        os.close(theirs)
        # Linux raises an error, where others return nothing, once the command has ended.
        with suppress(OSError):
            while os.read(ours, 65536):
                times.append(time.perf_counter())
    times.append(time.perf_counter())
    os.close(ours)
    assert command.returncode == 0, arguments
    return times[-1] - times[0], max(b - a for a, b in pairwise(times))


def measure(label, names, is_cold):
    size = SIZES[label]
    Path("pool.toml").write_text(POOL)
    cogmaze.simulate("strategies", "pool.toml", **size).to_csv("swims.csv", index=False)
    for name, (arguments, call) in list_commands(**size).items():
        is_needed = name in ("simulate", "fit", "simulate-tracks")
        if names and name not in names and not is_needed:
            continue
        # The first run compiles whatever the disk lacks, and loads it into this process.
        if label == "small":
            in_a_terminal(arguments.replace("{again}", ""))
            call()
        warm, silent = in_a_terminal(arguments.replace("{again}", "2" if label == "small" else ""))
        cells = [f"{warm:.1f}", f"{seconds(call):.2f}", f"{silent:.1f}", ""]
        if is_cold and label == "small":
            with TemporaryDirectory() as empty:
                cold = in_a_terminal(arguments.replace("{again}", "3"), NUMBA_CACHE_DIR=empty)
            cells[2:] = f"{max(silent, cold[1]):.1f}", f"{cold[0]:.1f}"
        print(f"| {name} | {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="COMMAND")
    parser.add_argument("--cold", action="store_true")
    given = parser.parse_args()
    print("| command | input | process (s) | Python (s) | silent (s) | cold (s) |")
    for label in SIZES:
        with TemporaryDirectory() as folder, chdir(folder):
            measure(label, given.names, given.cold)
