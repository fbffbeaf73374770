"""Following a running Snakemake: its progress, and the user's wish to stop it."""

import os
import re
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import IO

import psutil

from treefit.pipeline.folder import DONE
from treefit.pipeline.outcome import last_line
from treefit.runtime.progress import Progress


@contextmanager
def relaying_signals() -> Iterator[Event]:
    """Interrupt Snakemake and its jobs when this process is asked to stop, and set the event.

    Start Snakemake inside this. A script's background command ignores SIGINT, and children inherit
    that unless a handler is in place.
    """
    stopped = Event()

    def relay(number: int, _: object) -> None:
        stopped.set()
        # A terminal has told them already, and a second Ctrl-C would cut their clean-up short.
        with suppress(OSError):
            if number == signal.SIGINT and os.tcgetpgrp(2) == os.getpgrp():
                return
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGINT)

    usual = {number: signal.signal(number, relay) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stopped
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


def show_progress(stream: IO[str], root: Path) -> list[str]:
    """Count finished jobs beside the latest line of a running job's log. Return what was read."""
    said: list[str] = []
    reader = Thread(target=lambda: said.extend(stream))
    reader.start()
    logs: deque[Path] = deque(maxlen=8)
    seen, shown, share = 0, 0.0, 0.0
    with Progress("workflow", 1) as progress:
        while reader.is_alive():
            reader.join(1)
            for line in said[seen : (seen := len(said))]:
                if count := re.match(r"(\d+) of (\d+) steps", line):
                    share = int(count[1]) / int(count[2])
                elif path := re.match(r"\s+log: (\S+)$", line):
                    logs.append(root / path[1])
            progress.advance(share - shown, _latest(logs))
            shown = share
    return said


def _latest(logs: Sequence[Path]) -> str:
    for path in reversed(logs):
        if (line := last_line(path)) != DONE and path.exists():
            return f"{path.parents[1].name} {path.stem}" + (f": {line[:80]}" if line else "")
    return ""
