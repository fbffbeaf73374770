"""Progress of long steps: a bar on a terminal, a plain line now and then in a log."""

import logging
import sys
import time
from types import TracebackType
from typing import Self

from tqdm import tqdm

log = logging.getLogger(__name__)

SECONDS_BEFORE_BAR = 2
SECONDS_BETWEEN_LINES = 10


class Progress:
    """Counts work up to `total`. Silent for short steps, and unless INFO messages are on."""

    def __init__(self, title: str, total: float) -> None:
        self._title, self._total, self._done = title, total, 0.0
        self._started = self._logged = time.monotonic()
        self._on_terminal = sys.stderr.isatty()
        self._bar = tqdm(
            desc=title,
            total=total,
            delay=SECONDS_BEFORE_BAR,
            leave=False,
            disable=not (self._on_terminal and log.isEnabledFor(logging.INFO)),
            bar_format="{l_bar}{bar}| {elapsed}, {remaining} left{postfix}",
        )

    def advance(self, work: float = 1, note: str = "") -> None:
        """Add finished work. The note is shown beside the estimate."""
        work = min(work, self._total - self._done)
        self._done += work
        now = time.monotonic()
        if self._on_terminal:
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(work)
        elif self._done and now - self._logged >= SECONDS_BETWEEN_LINES:
            self._logged, share = now, self._done / self._total
            left = (now - self._started) * (1 / share - 1)
            line = f"{self._title}: {share:.0%}, about {left:.0f} s left"
            log.info(f"{line}, {note}" if note else line)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._bar.close()
