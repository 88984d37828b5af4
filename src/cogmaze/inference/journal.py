"""Finished jobs on disk, so that an interrupted run can carry on."""

import contextlib
import json
from pathlib import Path
from typing import Any

JOURNAL = "jobs.jsonl"


class Journal:
    """A line of JSON for each finished job, under a key that covers all that went into it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / JOURNAL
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
