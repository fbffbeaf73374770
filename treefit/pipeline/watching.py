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

from treefit.pipeline.folder import PRIVATE
from treefit.pipeline.outcome import last_line
from treefit.runtime.progress import Progress

_LONGEST_NOTE = 80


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

    # Under nohup, the user wants the run to outlive the terminal.
    hangup = [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)
    usual = {n: signal.signal(n, relay) for n in (signal.SIGINT, signal.SIGTERM, *hangup)}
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
    with Progress("workflow", 1, even=False) as progress:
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
    path = next((path for path in reversed(logs) if path.exists()), None)
    if not path:
        return ""
    line = last_line(path)[:_LONGEST_NOTE]
    job = f"{path.parents[1].name} {path.stem}".removeprefix(f"{PRIVATE} ")
    return f"{job}: {line}" if line else job
