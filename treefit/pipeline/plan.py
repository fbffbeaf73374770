"""The whole run's jobs, known before any of them starts."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

from treefit.formats.text import blaming
from treefit.pipeline import costs
from treefit.pipeline.config import Config, checked, defaults
from treefit.pipeline.files import FileFacts
from treefit.pipeline.folder import (
    PRIVATE,
    REPORT,
    RUN_FILES,
    SAMPLE_FILES,
    SAMPLE_FOLDERS,
    read_record,
    write_record,
)
from treefit.pipeline.jobs import Job, SampleJobs
from treefit.pipeline.samples import folder_names, sample_rows
from treefit.runtime.errors import InputError

#: Only some steps share their work, so a job of all steps takes a thread for this many seconds.
SECONDS_A_THREAD = 120


@dataclass(frozen=True)
class Unit:
    """A sample or a group: one folder of results."""

    jobs: dict[str, Job]
    threads: int = 1
    input: str | None = None
    members: list[str] = field(default_factory=list)
    #: The one job that does all the others in turn, if they are not to be processes of their own.
    all_steps: Job | None = None

    @property
    def scheduled(self) -> dict[str, Job]:
        """The jobs that Snakemake runs."""
        return {self.all_steps.name: self.all_steps} if self.all_steps else self.jobs

    @property
    def last(self) -> Job:
        return next(reversed(self.jobs.values()))


class Plan:
    """A sample that cannot run gets one job, which fails with the cause, so the others go on."""

    def __init__(self, given: Mapping[str, Any], root: Path | None = None) -> None:
        """`root` is the result folder, if not the config's `output`."""
        with blaming("config"):
            self.config = defaults() | checked(given, Path())
            if "samples" not in self.config:
                raise InputError("names no `samples`")
        self.root = root or Path(self.config["output"])
        if (marker := self.root / PRIVATE / "folder.json").exists():
            read_record(marker)
        rows = sample_rows(self.config["samples"])
        shared = {key: value for key, value in self.config.items() if key != "samples"}
        configs = {row["sample"]: shared | row for row in rows}
        self._facts = FileFacts(self.root / PRIVATE / "files.json")
        self._checksums: dict[str, str] = {}
        self._taxa: dict[str, int] = {}
        batch = len(rows) > self.config["batch_samples"] and not self.config["generated_inputs"]
        self.units = {name: self._sample(config, batch) for name, config in configs.items()}
        refusals = [unit.last.settings.get("refusal") for unit in self.units.values()]
        if all(refusals):
            raise InputError("\ntreefit: ".join(map(str, dict.fromkeys(refusals))))
        self._add_groups(configs)
        self._protect_inputs()
        self.summary = self._summary(rows)

    def save(self) -> None:
        """Mark the folder with its version, and keep what was learnt of the inputs."""
        if not (marker := self.root / PRIVATE / "folder.json").exists():
            write_record({}, marker)
        self._facts.save()

    def settings_file(self, job: Job) -> Path:
        """The job's settings, in a file named for its content, which so never changes.

        That keeps users' text out of commands, and lets Snakemake see a change as a new param.
        """
        path = self.root / PRIVATE / "settings" / f"{job.digest}.json"
        if not path.exists():
            write_record(job.settings, path)
        return path

    def _sample(self, config: Config, batch: bool) -> Unit:
        try:
            sample = SampleJobs(config, self._facts)
        except InputError as error:
            return Unit({"refusal": Job("refusal", {"refusal": str(error)}, costs.Need())})
        self._checksums |= {config[key]: digest for key, digest in sample.checksums.items()}
        self._taxa[config["sample"]] = sample.size.taxa
        unit = Unit(sample.jobs, config["threads"], config["input"])
        need = reduce(costs.Need.then, (job.need for job in unit.jobs.values()))
        if not batch or need.seconds > 60 * config["job_minutes"]:
            return unit
        steps = {name: [job.digest, job.settings] for name, job in unit.jobs.items()}
        threads = min(unit.threads, 1 + int(need.seconds // SECONDS_A_THREAD))
        return replace(unit, threads=threads, all_steps=Job("all_steps", {"steps": steps}, need))

    def _add_groups(self, configs: Mapping[str, Config]) -> None:
        groups: dict[str, list[str]] = {}
        spelling: dict[str, str] = {}
        for name, config in configs.items():
            if "group" in config:
                key = unicodedata.normalize("NFKC", config["group"]).casefold()
                groups.setdefault(spelling.setdefault(key, config["group"]), []).append(name)
        folders = folder_names(list(groups), list(self.units))
        for folder, members in zip(folders, groups.values(), strict=True):
            config = configs[members[0]]
            keys = "consensus", "seed", "effort", "figures", "ladderize", "midpoint"
            settings = {key: self.config[key] for key in keys}
            settings["members"] = {name: self.units[name].last.digest for name in members}
            taxa = max(self._taxa.get(name, 0) for name in members)
            job = Job("combine", settings, costs.need(costs.CONSENSUS, taxa, threaded=True))
            self.units[folder] = Unit({job.name: job}, config["threads"], members=members)

    def _protect_inputs(self) -> None:
        root = self.root.resolve()
        sheet = [self.config["samples"]] if isinstance(self.config["samples"], str) else []
        for name in *self._checksums, *sheet:
            if (path := Path(name).resolve()).is_relative_to(root):
                top, below, *_ = *path.relative_to(root).parts, ""
                results = REPORT, *SAMPLE_FILES, *SAMPLE_FOLDERS
                if top in RUN_FILES or (top in self.units and (not below or below in results)):
                    raise InputError(f"{name}: is where results would go; choose another folder")

    def _summary(self, rows: list[Config]) -> Job:
        config = {key: value for key, value in self.config.items() if key != "output"}
        units = {
            name: {
                "jobs": list(unit.jobs),
                "logs": list(unit.scheduled),
                "digest": unit.last.digest,
                "members": unit.members,
            }
            for name, unit in self.units.items()
        }
        settings = {"config": config | {"samples": rows}, "inputs": self._checksums, "units": units}
        return Job("summary", settings, costs.Need(len(units) / 10, 3e8 + 2e6 * len(units)))
