"""Finished jobs on disk, so that an interrupted run can carry on."""

import contextlib
import json
from pathlib import Path
from typing import Any, BinaryIO

from cogmaze.checksum import checksum
from cogmaze.errors import CogmazeError

JOURNAL = "jobs.jsonl"


class Journal:
    """A line of JSON for each job: a key that covers all that went in, its result, a checksum."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / JOURNAL
        self.finished: dict[str, Any] = {}
        self._file: BinaryIO | None = None
        if folder.is_file():
            raise CogmazeError(f"{folder} is a file. Name a folder for the checkpoint.")
        if self.path.exists():
            for line in self.path.read_bytes().splitlines():
                # A kill, a full disk or a bad copy may have damaged a line. That job is run again.
                with contextlib.suppress(ValueError, TypeError):
                    (key, result), check = json.loads(line)
                    if check == checksum(json.dumps([key, result])):
                        self.finished[key] = result

    def record(self, key: str, result: Any) -> None:
        if not self._file:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("ab", buffering=0)
        text = json.dumps([key, result])
        self._file.write(f'\n[{text}, "{checksum(text)}"]'.encode())

    def close(self) -> None:
        if self._file:
            self._file.close()
