"""The disk cache of compiled code. A fault in it causes recompilation, never an error."""

import logging
import pickle
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from cogmaze.atomic import new_file
from cogmaze.checksum import checksum

logger = logging.getLogger("cogmaze")

DAYS_KEPT = 30


def open_cache(function: Callable[..., Any]) -> Any:
    """Return a function's disk cache, or a null cache if no folder is writable."""
    try:
        return _Cache(function)
    except RuntimeError:  # Numba has found no folder that it may write to.
        _warn_not_saved()
        return NullCache()


class CodeFiles:
    """A file for each signature of one function, which begins with the checksum of the rest.

    Numba's own files have none, and damaged machine code would crash the process that loads it.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name

    def load(self, key: object) -> Any:
        path = self._path(key)
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        if stored[:32] != sha256(stored[32:]).digest():
            return None
        with suppress(OSError):
            path.touch()
        stored_key, code = pickle.loads(stored[32:])
        return code if stored_key == key else None

    def save(self, key: object, code: object) -> None:
        pickled = dumps((key, code))
        with new_file(self._path(key)) as draft:
            draft.write_bytes(sha256(pickled).digest() + pickled)
        self._prune()

    def _path(self, key: object) -> Path:
        return self.folder / f"{self.name}.{checksum(numba.__version__, str(key))[:16]}.nbc"

    def _prune(self) -> None:
        """Delete files unused for DAYS_KEPT days: those of earlier versions and edited rules."""
        oldest = time.time() - DAYS_KEPT * 24 * 3600
        for path in self.folder.glob("*.nbc"):
            with suppress(OSError):
                if path.stat().st_mtime < oldest:
                    path.unlink()


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = CodeFiles(Path(self.cache_path), self._impl.filename_base)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load compiled code without importing Numba's compiler, which is slow to import."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except OSError:
            _warn_not_saved()


@cache
def _warn_not_saved() -> None:
    logger.warning(
        "Compiled code cannot be saved, so each run will compile again. Set NUMBA_CACHE_DIR to a "
        "folder that you may write to."
    )
