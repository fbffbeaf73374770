"""Compiler flags, in one place.

Fast-math stays off: it reorders sums, and results would then depend on the processor.
"""

import fcntl
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from treefit.runtime.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter lock."""
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        _warn_uncached()
    else:
        _compile_in_turn(dispatcher)
    return cast(Function, dispatcher)


def _compile_in_turn(dispatcher: Any) -> None:
    """Let one process at a time compile a kernel; the others then find it in the cache.

    numba's cache index has no lock, so racing nodes could file one processor's code under another.
    """
    compile_now = dispatcher.compile
    lock = Path(dispatcher.stats.cache_path, f"{dispatcher.__module__}.{dispatcher.__name__}.lock")

    def compile_locked(signature: object) -> object:
        # numba's own lock comes first, or two threads could each wait for the other's.
        with global_compiler_lock, lock.open("a") as file:
            with suppress(OSError):  # Some cluster file systems have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
            return compile_now(signature)

    dispatcher.compile = compile_locked


@cache
def _warn_uncached() -> None:
    logging.getLogger(__name__).warning(
        "no folder for compiled kernels can be written, so every run compiles them again; "
        "set NUMBA_CACHE_DIR to one that can"
    )


@cache
def _announce() -> None:
    logging.getLogger(__name__).info("compiling kernels for this machine (first use only)")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _announce()

    def on_end(self, _: object) -> None:
        """The end of a compilation needs no word."""


def _load_numba_without_blas() -> None:
    """numba imports all of scipy.linalg to see whether `np.convolve` may use BLAS.

    That is a quarter of a small job's time, and no kernel here uses BLAS. So the module that asks
    is imported now, while SciPy's BLAS is marked as absent in Python's own way.
    """
    blas = "scipy.linalg.cython_blas"
    if blas not in sys.modules:
        sys.modules[blas] = None  # type: ignore[assignment]
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[blas]


if numba.config.DISABLE_JIT:
    raise InputError("treefit's kernels run only when compiled; unset NUMBA_DISABLE_JIT")
_load_numba_without_blas()
event.register("numba:compile", _Announcer())
