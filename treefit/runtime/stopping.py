"""Ending a search early, with its best result so far."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal


@dataclass
class Stop:
    """`cause` is set once work has been told to end early."""

    deadline: float
    outer: "Stop | None"
    cause: Literal["interrupt", "time limit"] | None = None

    def requested(self) -> bool:
        if self.outer and self.outer.requested():
            self.cause = self.outer.cause
        elif not self.cause and time.monotonic() >= self.deadline:
            self.cause = "time limit"
        return self.cause is not None


_current: ContextVar[Stop | None] = ContextVar("stop", default=None)


def stop_requested() -> bool:
    """Whether the caller should wind up now. Long loops ask between steps."""
    stop = _current.get()
    return stop is not None and stop.requested()


@contextmanager
def stoppable(seconds: float | None) -> Iterator[Stop]:
    """Request a stop after `seconds`, or at the first Ctrl-C. A second one aborts as usual."""
    outer = _current.get()
    stop = Stop(math.inf if seconds is None else time.monotonic() + seconds, outer)
    usual = signal.getsignal(signal.SIGINT)
    listens = outer is None and threading.current_thread() is threading.main_thread()

    def interrupt(*_: object) -> None:
        stop.cause = "interrupt"
        signal.signal(signal.SIGINT, usual)

    token = _current.set(stop)
    if listens:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield stop
    finally:
        _current.reset(token)
        if listens:
            signal.signal(signal.SIGINT, usual)
