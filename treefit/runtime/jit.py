"""Compiler flags, in one place.

Fast-math stays off: it reorders sums, and results would then depend on the processor.
"""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter lock."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


@cache
def _announce() -> None:
    logging.getLogger(__name__).info("compiling kernels for this machine (first use only)")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _announce()

    def on_end(self, _: object) -> None:
        """The end of a compilation needs no word."""


event.register("numba:compile", _Announcer())
