"""Compiling kernels with Numba, and caching them on disk under a checksum of their source."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from cogmaze.checksum import source_checksum
from cogmaze.jit.cache import open_cache
from cogmaze.jit.inlining import Helper, KernelCompiler

logger = logging.getLogger("cogmaze")

Function = TypeVar("Function", bound=Callable[..., Any])

as_int = cast("Callable[[Any], int]", np.int64)
"""Cast to int64 in a kernel. Numba's `int` would leave an int32 as it is."""

# Without reference counts (`_nrt`) a kernel cannot allocate, and its helpers cost nothing to call.
_OPTIONS = {"error_model": "numpy", "boundscheck": False, "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function, version: str = "", **options: Any) -> Function:
    """Compile a function that Python calls, and release the GIL while it runs.

    Numba's cache takes no notice of edits in other files. So each kernel gets a name, and with it
    a cache file, that carries a checksum of everything that may be compiled into it.
    """
    own = function.__module__.split(".")[1:2]
    sources = source_checksum("jit", "engine", "rules", "task", *own)
    function.__qualname__ = f"{function.__name__}_{sources[:16]}{version}"
    options = _OPTIONS | {"nogil": True} | options
    dispatcher = numba.njit(function, pipeline_class=KernelCompiler, **options)
    dispatcher._cache = open_cache(function)
    return dispatcher


def brief(function: Function) -> Function:
    """Compile a kernel that keeps the GIL, since it runs for less time than a release takes."""
    return kernel(function, nogil=False)


def inline(function: Function, **options: Any) -> Function:
    """Compile a helper that only kernels call, and that is inlined into them."""
    inlined = {"nopython": True, "forceinline": True, "no_cpython_wrapper": True}
    return cast("Function", Helper(function, _OPTIONS | inlined | options))


class _Announcer(event.Listener):
    """Logs a message at the first compilation. Numba fires no event when it loads from disk."""

    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith("cogmaze"):
            self.announced = True
            logger.warning("Compiling. This is done once; later runs load the result from disk.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
