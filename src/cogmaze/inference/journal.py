"""Finished jobs on disk, so that an interrupted run can carry on."""

import contextlib
import json
from pathlib import Path
from typing import Any


class Journal:
    """A line of JSON for each finished job, under a key that covers all that went into it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "jobs.jsonl"
        self.finished: dict[str, Any] = {}
        if self.path.exists():
            for line in self.path.read_bytes().splitlines():
                # A kill or a full disk may have cut a line short. That job is simply run again.
                with contextlib.suppress(ValueError, TypeError):
                    key, result = json.loads(line)
                    self.finished[key] = result

    def record(self, key: str, result: Any) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps([key, result]))

    @staticmethod
    def discard(folder: Path) -> None:
        """Remove a journal, and its folder unless something else has been put there."""
        (folder / "jobs.jsonl").unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            folder.rmdir()
