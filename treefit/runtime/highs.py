"""HiGHS on one thread, whatever else the process has used it for."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

Result = TypeVar("Result")


def new_highs() -> Any:
    """A silent solver. Run it through `isolated`."""
    import highspy

    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("threads", 1)
    return solver


def isolated(solve: Callable[[], Result]) -> Result:
    """Call `solve` on a thread of its own.

    HiGHS ties a pool of workers to each thread that runs it, and from then on refuses any other
    number of workers there. So the caller's use of it and ours would break each other.
    """
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(copy_context().run, solve).result()
