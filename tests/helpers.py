"""Small builders that many tests share."""

import contextlib
import io
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from cogmaze.cli import main
from cogmaze.task.task import Task


def task_from(text):
    return Task(text, Path("maze.toml"))


def run(*arguments):
    """Run the command line in this process. Any exception but an exit fails the test."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["cogmaze", *map(str, arguments)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            code = stop.code or 0
    if isinstance(code, str):
        err.write(code)
        code = 1
    return SimpleNamespace(code=code, out=out.getvalue(), err=err.getvalue())
