"""Compiler flags, in one place.

Fast-math stays off: it reorders sums, and results would then depend on the processor.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from treefit.runtime.errors import InputError
from treefit.runtime.kernel_cache import keep_on_disk

Function = TypeVar("Function", bound=Callable[..., Any])

if numba.config.DISABLE_JIT:
    raise InputError("treefit's kernels run only when compiled; unset NUMBA_DISABLE_JIT")


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter lock."""
    dispatcher = numba.njit(function, nogil=True, error_model="numpy")
    keep_on_disk(dispatcher)
    return cast(Function, dispatcher)
