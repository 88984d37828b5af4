"""Checksums that tell whether compiled code, or a finished job, can be used again."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np


def checksum(*items: object) -> str:
    """Return a checksum of arrays, plain values, tuples, and objects that have a `digest`."""
    total = hashlib.sha256()
    for item in items:
        if isinstance(item, np.ndarray):
            total.update(f"{item.dtype}{item.shape}".encode() + item.tobytes())
        elif isinstance(item, tuple):
            total.update(checksum(*item).encode())
        else:
            total.update(f"{getattr(item, 'digest', item)!r};".encode())
    return total.hexdigest()


@cache
def source_checksum(*folders: str) -> str:
    """Return a checksum of the source in some of the package's folders; "" is all."""
    root = Path(__file__).parent
    files = sorted(path for folder in folders for path in (root / folder).rglob("*.py"))
    return checksum(*(path.read_bytes() for path in files))


def seed_for(*labels: object) -> int:
    """Return a seed that depends on these labels alone, never on the order in which jobs run."""
    return int(checksum(*labels)[:15], 16)
