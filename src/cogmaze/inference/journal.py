"""Finished jobs on disk, so that an interrupted run can carry on."""

import contextlib
import json
from pathlib import Path
from typing import Any, BinaryIO

JOURNAL = "jobs.jsonl"


class Journal:
    """A line of JSON for each finished job, under a key that covers all that went into it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / JOURNAL
        self.finished: dict[str, Any] = {}
        self._file: BinaryIO | None = None
        if self.path.exists():
            for line in self.path.read_bytes().splitlines():
                # A kill or a full disk may have cut a line short. That job is simply run again.
                with contextlib.suppress(ValueError, TypeError):
                    key, result = json.loads(line)
                    self.finished[key] = result

    def record(self, key: str, result: Any) -> None:
        if not self._file:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("ab", buffering=0)
        self._file.write(b"\n" + json.dumps([key, result]).encode())

    def close(self) -> None:
        if self._file:
            self._file.close()
