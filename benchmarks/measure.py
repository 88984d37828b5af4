"""Timing functions and whole processes."""

import os
import subprocess
import sys
import time

# A child starts with its parent's peak memory, so a small parent of its own does the measuring.
WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
COMMAND = (sys.executable, "-m", "cogmaze")


def seconds(function, repeats=1):
    """Return the shortest of some timings, which is the one least disturbed."""
    timings = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        timings.append(time.perf_counter() - start)
    return min(timings)


def process(*command, **environment):
    """Return a whole process's seconds and peak megabytes."""
    watched = [sys.executable, "-c", WATCHER, *command]
    taken, peak = subprocess.check_output(watched, env=os.environ | environment).split()
    return float(taken), int(peak) / (1e6 if sys.platform == "darwin" else 1e3)
