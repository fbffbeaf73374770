"""Which samples finished, why the others did not, and the files that sum up the run."""

import errno
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from treefit.formats.output import write_text
from treefit.formats.tables import write_table
from treefit.pipeline.folder import DONE, PRIVATE, REPORT, RUN_FILES, SCORES, Folder, Record
from treefit.pipeline.manifest import write_manifest
from treefit.runtime.errors import InputError

if TYPE_CHECKING:
    from treefit.pipeline.plan import Plan

COLUMNS = (
    *("sample", "method", "shape", "polish", "norm", "weights", "error", "lower_bound", "gap"),
    *("l1", "l2", "linf", "distortion", "taxa", "unit", "tree"),
)

UNEXPLAINED = "did not finish"
NO_SPACE = f"cannot write: {os.strerror(errno.ENOSPC)}"


@dataclass(frozen=True)
class Failure:
    """Why a sample or a group has no results."""

    cause: str
    #: Whether it is the user's to mend, not a crash or a kill.
    input_fault: bool = False


def failures(root: Path, run: Record) -> dict[str, Failure]:
    """The unfinished folders of a run, which the summary job's settings describe."""
    failed: dict[str, Failure] = {}
    for name, unit in run["units"].items():
        folder, last = Folder(root / name), unit["jobs"][-1]
        if lost := [member for member in unit["members"] if member in failed]:
            cause = f"was not combined, for want of {', '.join(lost)}"
            failed[name] = Failure(cause, input_fault=True)
        elif set(unit["jobs"]) - set(folder.finished()) or not folder.is_current(
            last, unit["digest"]
        ):
            failed[name] = _diagnose(folder, unit["logs"])
    return failed


def write_summary(root: Path, run: Record) -> None:
    """Write the scores, the page and the manifest, from the folders that finished."""
    from treefit.report.page import failed_section, render_page

    failed = failures(root, run)
    records = {
        name: Folder(root / name).read(unit["jobs"][-1])
        for name, unit in run["units"].items()
        if name not in failed
    }
    sections = [
        failed_section(name, failed[name].cause) if name in failed else records[name]["section"]
        for name in run["units"]
    ]
    rows = [row for record in records.values() for row in record.get("scores", ())]
    write_table(rows, root / SCORES, COLUMNS)
    write_text(render_page(sections), root / REPORT)
    write_manifest(root, run, records, {name: failure.cause for name, failure in failed.items()})


def report_failures(plan: "Plan") -> None:
    """Sum up what did finish, if anything, and name the failures on standard error."""
    run = plan.summary.settings
    # An earlier run's summary no longer describes this folder.
    for path in (
        *(plan.root / name for name in RUN_FILES),
        Folder(plan.root / PRIVATE).status("summary"),
    ):
        path.unlink(missing_ok=True)
    failed = failures(plan.root, run)
    for name in failed:
        (plan.root / name / REPORT).unlink(missing_ok=True)
    messages = [f"{name}: {failure.cause}" for name, failure in failed.items()]
    if len(failed) < len(plan.units):
        try:
            write_summary(plan.root, run)
        except InputError as error:
            messages.append(str(error))
    for message in messages:
        print(f"treefit: {message}", file=sys.stderr)


def is_full(root: Path) -> bool:
    """Whether so little space is left that a job may not even have logged why it failed."""
    return shutil.disk_usage(root).free < 2**16


def last_line(log: Path) -> str:
    """The end of a job's log, or nothing if it has none."""
    try:
        return log.read_text(encoding="utf-8", errors="replace").strip().rpartition("\n")[2]
    except OSError:
        return ""


def _diagnose(folder: Folder, jobs: list[str]) -> Failure:
    """The cause, from the log of the first job that began and did not finish."""
    begun = [job for job in jobs if folder.log(job).exists() and not folder.status(job).exists()]
    ends = {job: last_line(folder.log(job)) for job in begun}
    if is_full(folder.path.parent):
        return Failure(NO_SPACE, input_fault=True)
    for job, end in ends.items():
        log = folder.log(job).relative_to(folder.path.parent)
        if end.startswith("treefit: "):
            return Failure(end.removeprefix("treefit: "), input_fault=True)
        if end != DONE:
            said = f": {end}" if "Error" in end else ", perhaps for lack of memory or time"
            return Failure(f"{job} was stopped{said} (see {log})")
    return Failure(UNEXPLAINED)
