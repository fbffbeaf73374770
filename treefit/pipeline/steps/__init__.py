"""What the workflow's jobs do. A step loads its files, calls `treefit.api` and saves the result."""

import logging
import os
import resource
import sys
import time
from importlib import import_module
from pathlib import Path

from treefit.pipeline.folder import DONE, Folder, Record, read_record, write_record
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
    """Run the job whose status is to be at this path."""
    if step not in (*_HOMES, "all_steps"):
        raise InputError(f"no step is named {step!r}")
    # numba reads this when it is imported, and it is then the default of every threaded kernel.
    os.environ["NUMBA_NUM_THREADS"] = str(threads)
    task = Task(Folder(status.absolute().parents[1]), status.stem, read_record(settings))
    _run(step, task, settings.stem, batched=False)
    print(DONE, file=sys.stderr)


def _run(step: str, task: Task, digest: str, batched: bool) -> None:
    """Run a step and then, only if it ran to its end, write its status."""
    started, cpu = time.perf_counter(), time.process_time() if batched else 0
    if step == "all_steps":
        found = _all_steps(task)
    else:
        found = getattr(import_module(f"{__name__}.{_HOMES[step]}"), step)(task)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    record = {
        "state": "done",
        "digest": digest,
        "files": task.files,
        "batched": batched,
        "seconds": time.perf_counter() - started,
        "cpu_seconds": time.process_time() - cpu,
        "peak_bytes": peak * (1 if sys.platform == "darwin" else 1024),
    }
    write_record(record | found, task.folder.status(task.name))


def _all_steps(task: Task) -> Record:
    for name, (digest, settings) in task.settings["steps"].items():
        if not task.folder.is_current(name, digest):
            logging.getLogger(__name__).info(name)
            if task.folder.status(name).exists():
                task.folder.discard(name)
            _run(name.partition(".")[0], Task(task.folder, name, settings), digest, batched=True)
    return {}
