import logging

import pytest

from treefit.runtime import progress
from treefit.runtime.errors import UnsuitedError
from treefit.runtime.memory import require_memory
from treefit.runtime.stopping import stop_requested, stoppable
from treefit.runtime.threads import map_threads, thread_count, using_threads


def test_threads_keep_order_and_do_not_multiply():
    with using_threads(3):
        assert list(map_threads(lambda k: (k, thread_count()), range(9))) == [
            (k, 1) for k in range(9)
        ]


def test_a_deadline_reaches_threads_and_ends_with_its_block():
    with using_threads(2), stoppable(None) as outer:
        with stoppable(0):
            assert all(map_threads(lambda _: stop_requested(), range(4)))
        assert not stop_requested()
    assert outer.cause is None


def test_progress_in_a_log_is_plain_lines(caplog, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    with caplog.at_level(logging.INFO, "treefit"), progress.Progress("search", 4) as bar:
        bar.advance(1, "error 3")
    assert caplog.messages[0].startswith("search: 25%")
    assert caplog.messages[0].endswith("left, error 3")


def test_work_beyond_memory_is_refused_with_the_way_out():
    with pytest.raises(UnsuitedError, match=r"needs about 1,000,000 GB.*; use fkw"):
        require_memory(1e15, "this", "use fkw")
