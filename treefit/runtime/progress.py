"""Progress of long steps: a bar on a terminal, a plain line now and then in a log."""

import logging
import sys
import time
from types import TracebackType
from typing import Any, Self

log = logging.getLogger(__name__)

SECONDS_BEFORE_BAR = 2
SECONDS_BETWEEN_LINES = 10
#: The time left is told once the pace has been seen over this share of the work.
SHARE_BEFORE_ESTIMATE = 0.05


class Progress:
    """Counts work up to `total`. Silent for short steps, and unless INFO messages are on."""

    def __init__(self, title: str, total: float, even: bool = True) -> None:
        """Only work that goes at an `even` pace gets an estimate of the time left."""
        self._title, self._total, self._done = title, total, 0.0
        self._even, self._logged = even, time.monotonic()
        #: The time and the work done at the first step's end, which may have waited for compiling.
        self._first: tuple[float, float] | None = None
        self._bar: Any = None
        if sys.stderr.isatty() and log.isEnabledFor(logging.INFO):
            from tqdm import tqdm

            style = "{l_bar}{bar}| {elapsed}{postfix}"
            self._bar = tqdm(
                desc=title, total=total, delay=SECONDS_BEFORE_BAR, leave=False, bar_format=style
            )

    def advance(self, work: float = 1, note: str = "") -> None:
        """Add finished work. The note is shown beside the estimate."""
        work = min(work, self._total - self._done)
        self._done += work
        now = time.monotonic()
        self._first = self._first or (now, self._done)
        timed, left = self._done - self._first[1], self._total - self._done
        if self._even and timed >= SHARE_BEFORE_ESTIMATE * self._total > 0:
            estimate = f"about {(now - self._first[0]) * left / timed:.0f} s left"
            note = f"{estimate}, {note}" if note else estimate
        if self._bar is not None:
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(work)
        elif self._done and now - self._logged >= SECONDS_BETWEEN_LINES:
            self._logged, line = now, f"{self._title}: {self._done / self._total:.0%}"
            log.info(f"{line}, {note}" if note else line)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._bar is not None:
            self._bar.close()
