"""However a run is stopped, it stops soon and loses nothing."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from helpers import run

import cogmaze
from cogmaze import atomic
from cogmaze.cli import progress
from cogmaze.inference.jobs import Job, open_runner

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
PATIENCE = 60
"""Seconds after which a process counts as hung. What it is stuck in would never end."""

RECOVER = ["recover", "--model", "Paths.DRL", "--simulations", "2", "--sessions", "2"]
STUCK = """
import ctypes, signal, sys
from cogmaze import cli
from cogmaze.inference.jobs import Job, open_runner

def stick():
    # Like a kernel, this lets go of the GIL, and takes no notice of signals.
    library, mutex = ctypes.CDLL(None), ctypes.create_string_buffer(128)
    library.pthread_mutex_init(mutex, None)
    library.pthread_mutex_lock(mutex)
    print("stuck", flush=True)
    library.pthread_mutex_lock(mutex)

@cli.app.command()
def in_a_job():
    with open_runner() as runner:
        runner.run("Sticking", [Job("stuck", stick, ())])

cli.app.command("in-the-main-thread")(stick)
signal.signal(signal.SIGINT, signal.default_int_handler)
cli.main()
"""
KILLED = """
import os, pathlib, sys
from cogmaze.atomic import new_folder

rename, n_left = pathlib.Path.rename, int(sys.argv[2])

def rename_or_die(*paths):
    global n_left
    if n_left == 0:
        os._exit(9)
    rename(*paths)
    if (n_left := n_left - 1) == 0:
        os._exit(9)

pathlib.Path.rename = rename_or_die
with new_folder(pathlib.Path(sys.argv[1])) as draft:
    (draft / "table").write_text("new")
"""


@posix_only
@pytest.mark.parametrize("where", ["in-a-job", "in-the-main-thread"])
def test_one_ctrl_c_ends_a_command_that_is_stuck_in_compiled_code(where):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", STUCK, where], **pipes) as process:
        try:
            assert process.stdout.readline() == "stuck\n"
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=PATIENCE)[1]
        finally:
            process.kill()
    assert process.returncode == 130


def test_an_interrupted_call_does_not_wait_for_the_jobs_under_way():
    began, released, ended = threading.Event(), threading.Event(), threading.Event()

    def slow():
        began.set()
        released.wait(PATIENCE)
        ended.set()

    def interrupt(stage, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), open_runner(2, progress=interrupt) as runner:
        runner.run("Working", [Job("slow", slow, ()), Job("quick", began.wait, ())])
    assert not ended.is_set()
    released.set()


def test_results_are_saved_although_nobody_reads_the_output(small_csv, tmp_path):
    unread, pipe = os.pipe()
    os.close(unread)
    fit = ["fit", small_csv, "--subject", "sim1", "--model", "Paths.DRL", "--quick", "--out", "out"]
    subprocess.run([sys.executable, "-m", "cogmaze", *fit], stdout=pipe, stderr=pipe, cwd=tmp_path)
    os.close(pipe)
    assert cogmaze.load_results(tmp_path / "out").best_model("sim1") == "Paths.DRL"
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]


@pytest.mark.parametrize(("n_renames", "kept"), [(0, "old"), (1, "old"), (2, "new")])
def test_the_next_run_clears_up_after_a_kill_during_saving(tmp_path, n_renames, kept):
    (out := tmp_path / "out").mkdir()
    (out / "table").write_text("old")
    assert subprocess.run([sys.executable, "-c", KILLED, out, str(n_renames)]).returncode == 9
    assert {path.name for path in tmp_path.iterdir()} - {"out"} == {"out.partial"}
    with atomic.claim(out):
        assert (out / "table").read_text() == kept
    assert list(tmp_path.iterdir()) == [out]


def test_a_second_run_on_one_folder_is_refused_before_it_starts(tmp_path):
    holder = "import sys, pathlib, cogmaze.atomic as a\nwith a.claim(pathlib.Path(sys.argv[1])):"
    command = [sys.executable, "-c", holder + " input('held\\n')", tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        assert first.stdout.readline().strip() == b"held"
        attempts = [run(*RECOVER, "--out", tmp_path / "out") for _ in range(2)]
        first.communicate(b"\n")
    for second in attempts:
        assert second.code == 1
        assert second.err.startswith("Error: Another run is writing")
    assert list(tmp_path.iterdir()) == []


@posix_only
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGTERM"])
def test_a_run_ends_when_its_scheduler_does(tmp_path, monkeypatch, stop):
    distributed = pytest.importorskip("distributed")
    address = tmp_path / "scheduler.json"
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--host", "127.0.0.1"]
    command += ["--port", "0", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen([*command, "--scheduler-file", address]) as scheduler:
        try:
            with distributed.Client(scheduler_file=str(address), set_as_default=False) as client:
                arguments = ["--scheduler", client.scheduler.address, "--out", tmp_path / "out"]
            # With no workers, the jobs are still waiting when it stops.
            killer = threading.Timer(0.5, scheduler.send_signal, [getattr(signal, stop)])
            monkeypatch.setattr(progress, "note", lambda _: killer.start())
            (tmp_path / "out.partial").mkdir()
            (tmp_path / "out.partial/jobs.jsonl").touch()
            done = run(*RECOVER, *arguments)
        finally:
            scheduler.kill()
    assert done.code == 1
    assert "the same command carries on" in done.err
    assert "Error: The scheduler has stopped" in done.err


def test_a_long_stage_tells_the_time_left_by_this_run_s_own_pace(monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": lambda: now}))
    with progress.showing_progress() as show:
        for now, done in ((0, 900), (10, 901), (40, 904), (50, 905)):  # noqa: B007
            show("Fitting", done, 1000)
    assert capsys.readouterr().err.splitlines() == [
        "Fitting (1,000 jobs)",
        "Fitting: 904 of 1,000 done, about 16 min left in this stage",
    ]
