"""What the workflow's jobs do. A step loads its files, calls `treefit.api` and saves the result."""

import os
import resource
import sys
import time
from importlib import import_module
from pathlib import Path

from treefit.pipeline.folder import DONE, Folder, read_record, write_record
from treefit.pipeline.steps.task import Task
from treefit.runtime.errors import InputError

#: The module of each step, which is imported only by the job that needs it.
_HOMES = {
    "refusal": "light",
    "summary": "light",
    "export_distances": "light",
    "band": "distances",
    "check": "distances",
    "fit_part": "roots",
    "fit": "fitting",
    "best_part": "fitting",
    "best": "fitting",
    "bound": "fitting",
    "bootstrap": "phylogeny",
    "phylogeny": "phylogeny",
    "combine": "pages",
    "compare": "comparison",
    "page": "pages",
}


def run_step(step: str, settings: Path, status: Path, threads: int) -> None:
    """Run a step and then, only if it ran to its end, write its status."""
    if step not in _HOMES:
        raise InputError(f"no step is named {step!r}")
    started = time.perf_counter()
    task = Task(Folder(status.absolute().parents[1]), status.stem, read_record(settings))
    # numba reads this when it is imported, and it is then the default of every threaded kernel.
    os.environ["NUMBA_NUM_THREADS"] = str(threads)
    found = getattr(import_module(f"{__name__}.{_HOMES[step]}"), step)(task)
    usage = resource.getrusage(resource.RUSAGE_SELF)
    record = {
        "state": "done",
        "digest": settings.stem,
        "files": task.files,
        "threads": threads,
        "seconds": time.perf_counter() - started,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_bytes": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
    }
    write_record(record | found, status)
    print(DONE, file=sys.stderr)
