"""Caches that threads do not share, and so need not lock."""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Generic, TypeVar

Kept = TypeVar("Kept")


class ThreadCache(threading.local, Generic[Kept]):
    """In each thread, `get` calls a function and keeps the last few results."""

    def __init__(self, function: Callable[..., Kept], size: int) -> None:
        self.get = lru_cache(size)(function)
