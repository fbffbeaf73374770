"""The plan, in the form that Snakemake's directives take: path patterns, functions of wildcards."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from treefit.pipeline import outcome
from treefit.pipeline.environment import expose_command
from treefit.pipeline.folder import (
    BEST_FIT,
    COMBINED,
    COMPARISON,
    DISTANCES,
    PHYLOGENY,
    PRIVATE,
    REPORT,
    RUN_FILES,
    Folder,
)
from treefit.pipeline.jobs import Job
from treefit.pipeline.plan import Plan, Unit
from treefit.runtime.errors import InputError

Wildcards = Mapping[str, str]

_RESULTS = {
    "export_distances": DISTANCES,
    "best": BEST_FIT,
    "phylogeny": PHYLOGENY,
    "compare": COMPARISON,
    "page": REPORT,
    "combine": COMBINED,
}


class Wiring:
    """What the Snakefile knows of the run."""

    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        methods = {method.name for method in workflow.deployment_settings.deployment_method}
        expose_command(conda="CONDA" in methods)
        try:
            self.plan = Plan(config)
            if workflow.is_main_process:
                self.plan.save()
                for name, unit in self.plan.units.items():
                    _reopen_jobs(self._folder(name), unit)
        except InputError as error:
            print(f"treefit: {error}", file=sys.stderr)
            sys.exit(2)
        self.pattern = self._folder("{sample}")
        self.private = Folder(self.plan.root / PRIVATE)

    def step(self, job: str) -> "Step":
        """The directives of the rule for jobs such as `fit.{method}`."""
        return Step(self.plan, job, self.pattern)

    def result(self, name: str) -> str:
        """The pattern of one of a sample's files."""
        return str(self.pattern.path / name)

    def overall(self, name: str) -> str:
        """One of the whole run's files."""
        return str(self.plan.root / name)

    def generated_input(self, wildcards: Wildcards) -> list[str]:
        """The input, if another rule makes it. Otherwise its checksum stands for it."""
        path = Path(self.plan.units[wildcards["sample"]].input or "")
        if not self.plan.config["generated_inputs"]:
            return []
        return [str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)]

    def bands(self, wildcards: Wildcards) -> list[str]:
        parts = self.plan.units[wildcards["sample"]].jobs["check"].settings["parts"]
        return [str(self._folder(wildcards["sample"]).band(part)) for part in range(parts)]

    def members(self, wildcards: Wildcards) -> list[str]:
        return [self._last(name) for name in self.plan.units[wildcards["sample"]].members]

    def sections(self) -> list[str]:
        """The status of every sample's and group's last job."""
        return [self._last(name) for name in self.plan.units]

    def summary_settings(self, wildcards: Wildcards) -> str:
        return str(self.plan.settings_file(self.plan.summary))

    def targets(self) -> list[str]:
        """Every status and result, since Snakemake would not remake a lost one in the middle."""
        paths = [self.private.status("summary"), *(self.plan.root / name for name in RUN_FILES)]
        for name, unit in self.plan.units.items():
            folder, jobs = self._folder(name), unit.scheduled
            paths += [folder.status(job.name) for job in jobs.values() if job.step != "band"]
            paths += [folder.path / _RESULTS[job] for job in jobs if job in _RESULTS]
        return list(map(str, paths))

    def report_failures(self) -> None:
        """Write the report that the rule for it never will, now that a job has failed."""
        outcome.report_failures(self.plan)

    def _folder(self, name: str) -> Folder:
        return Folder(self.plan.root / name)

    def _last(self, name: str) -> str:
        return str(self._folder(name).status(next(reversed(self.plan.units[name].scheduled))))


@dataclass(frozen=True)
class Step:
    """The paths and resources of one rule."""

    plan: Plan
    name: str
    folder: Folder

    @property
    def status(self) -> str:
        return str(self.folder.status(self.name))

    @property
    def log(self) -> str:
        return str(self.folder.log(self.name))

    @property
    def benchmark(self) -> str:
        return str(self.folder.benchmark(self.name))

    def after(self, wildcards: Wildcards) -> list[str]:
        """The statuses of the jobs that this one waits for."""
        folder = Folder(self.plan.root / wildcards["sample"])
        return [str(folder.status(job)) for job in self._job(wildcards).settings["after"]]

    def settings(self, wildcards: Wildcards) -> str:
        return str(self.plan.settings_file(self._job(wildcards)))

    def threads(self, wildcards: Wildcards) -> int:
        return self._job(wildcards).need.threads(self.plan.units[wildcards["sample"]].threads)

    def megabytes(self, wildcards: Wildcards, attempt: int, threads: int) -> int:
        return self._job(wildcards).need.megabytes(attempt, threads)

    def minutes(self, wildcards: Wildcards, attempt: int) -> int:
        return self._job(wildcards).need.minutes(attempt)

    def _job(self, wildcards: Wildcards) -> Job:
        unit = self.plan.units[wildcards["sample"]]
        return (unit.jobs | unit.scheduled)[self.name.format_map(wildcards)]


def _reopen_jobs(folder: Folder, unit: Unit) -> None:
    """Take the status from each job that must run again for a reason that Snakemake cannot see.

    It does not know the files that a job may rightly not make, such as a skipped method's trees,
    nor the settings of the steps that `all_steps` did.
    """
    statuses = {job: folder.read(job) for job in folder.finished()}
    current = {
        job for job in unit.jobs if statuses.get(job, {}).get("digest") == unit.jobs[job].digest
    }
    for job, status in statuses.items():
        lost = not all((folder.path / name).exists() for name in status["files"])
        if lost or (status["batched"] and not unit.all_steps and job in unit.jobs.keys() - current):
            folder.status(job).unlink()
            current.discard(job)
    whole = unit.all_steps
    if whole and current != unit.jobs.keys() and folder.is_current(whole.name, whole.digest):
        folder.status(whole.name).unlink()
