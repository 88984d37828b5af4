"""What a second core gains, on a whole command.

    python benchmarks/threads.py six-arm-rats.csv --task six-arm --group group

The arguments are those of `cogmaze fit`. Runs with one thread and with two take turns, so that
drift in the machine's speed falls on both.
"""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measure import COMMAND, process

N_PAIRS = 3

if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    ratios = []
    for _ in range(N_PAIRS):
        with TemporaryDirectory() as folder:
            (one, _), (two, megabytes) = (
                process(*COMMAND, "fit", *sys.argv[1:], "--jobs", n, "--out", Path(folder, n))
                for n in "12"
            )
            names = [path.name for path in Path(folder, "1").glob("*.csv")]
            for name in (*names, "report.html"):
                assert Path(folder, "1", name).read_bytes() == Path(folder, "2", name).read_bytes()
        ratios.append(one / two)
        print(
            f"one {one:.0f} s, two {two:.0f} s in {megabytes:.0f} MB: {one / two:.2f}", flush=True
        )
    print(f"median: {median(ratios):.2f} times")
