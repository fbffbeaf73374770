"""The whole run's jobs, known before any of them starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class Unit:
    """A sample or a group: one folder of results."""

    jobs: dict[str, Job]
    threads: int = 1
    input: str | None = None
    members: list[str] = field(default_factory=list)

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
        self.units = {name: self._sample(config) for name, config in configs.items()}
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

    def _sample(self, config: Config) -> Unit:
        try:
            sample = SampleJobs(config, self._facts)
        except InputError as error:
            return Unit({"refusal": Job("refusal", {"refusal": str(error)}, costs.Need())})
        self._checksums |= {config[key]: digest for key, digest in sample.checksums.items()}
        self._taxa[config["sample"]] = sample.size.taxa
        return Unit({job.name: job for job in sample}, config["threads"], config["input"])

    def _add_groups(self, configs: Mapping[str, Config]) -> None:
        groups: dict[str, list[str]] = {}
        for name, config in configs.items():
            if "group" in config:
                groups.setdefault(config["group"], []).append(name)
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
            name: {"jobs": list(unit.jobs), "digest": unit.last.digest, "members": unit.members}
            for name, unit in self.units.items()
        }
        settings = {"config": config | {"samples": rows}, "inputs": self._checksums, "units": units}
        return Job("summary", settings, costs.Need(len(units) / 10, 3e8 + 2e6 * len(units)))
