"""Threads for kernels. Work is cut into the same pieces at any thread count."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_count: ContextVar[int] = ContextVar(
    "threads", default=int(os.environ.get("NUMBA_NUM_THREADS", _CORES))
)


def thread_count() -> int:
    """The threads that may be used here: by default, every core that this process may run on."""
    return _count.get()


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Use `count` threads inside the block. None keeps the current number."""
    token = _count.set(count or thread_count())
    try:
        yield
    finally:
        _count.reset(token)


def map_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield `function(item)` in the items' order. Calls nested inside run on one thread."""
    work = list(items)
    if min(thread_count(), len(work)) <= 1:
        yield from map(function, work)
        return
    with using_threads(1):
        context = copy_context()
    with ThreadPoolExecutor(thread_count()) as pool:
        yield from pool.map(lambda item: context.copy().run(function, item), work)
