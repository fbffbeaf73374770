"""The plan, in the form that Snakemake's directives take: paths, and functions of wildcards."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from treefit.api import costs
from treefit.api.costs import Need
from treefit.formats.output import write_json
from treefit.model.settings import TOPICS
from treefit.pipeline import outcome
from treefit.pipeline.environment import expose_command
from treefit.pipeline.files import digest
from treefit.pipeline.folder import RUN_FILES, SECTION, VERSION, Record
from treefit.pipeline.plan import Plan
from treefit.pipeline.units import Sample, Unit
from treefit.runtime.errors import INPUT_FAULT, InputError
from treefit.stages.config import as_config, named_files

Wildcards = Mapping[str, str]
#: A function of a sample or a group, and of the rule's `method` or `genome` wildcard.
OfUnit = Callable[..., Any]

#: No rule makes this file, so Snakemake passes over a rule that needs it.
NOT_PLANNED = "not-planned-for-this-sample"
#: The rule that does all of a sample's steps.
BATCH = "all_steps"
_WHOLE_RUN = re.compile(rf"(\w+_)?(all|default|{BATCH}(_\d+)?)")
#: Snakemake takes braces for wildcards, and a cluster's shell may expand the rest.
_UNSAFE = re.compile(r"[{}$`\\'\"\n]")
#: Of the settings that plan a run, those that can change a result.
_CHOOSING = "memory_gb", "matrix_taxa"


class Wiring:
    """What the Snakefile knows of the run.

    Each job reads its settings from a file that is named for their content, the checksums of the
    files that they name, and the package's source. Any change in those gives the job a new input.
    That is all that Snakemake needs to see, and it keeps users' text out of the commands.
    """

    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        methods = {method.name for method in workflow.deployment_settings.deployment_method}
        expose_command(conda="CONDA" in methods)
        self.workflow = workflow
        #: The step that each settings file was made for.
        self.steps: dict[str, Step] = {}
        self.batched: set[str] = set()
        with _refusing():
            self.plan = Plan(config, on_node=not workflow.is_main_process)
            self._root = f"{self.plan.root}/".removeprefix("./")
            if workflow.is_main_process:
                self.owned = self.plan.prepare()
                self.plan.facts.save()
                if not workflow.output_settings.dryrun:
                    self.owned.save()

    @cached_property
    def batching(self) -> bool:
        """Whether batches are used: not if the user asks for single files or rules."""
        asked = self.workflow.dag_settings
        rules = (job.rulename for job in asked.target_jobs or ())
        named = [*asked.targets, *asked.forcerun, *asked.until, *asked.omit_from, *rules]
        return all(_WHOLE_RUN.fullmatch(str(name)) for name in named)

    def path(self, name: str, sample: str = "{sample}") -> str:
        """One of a sample's files."""
        return f"{self._root}{sample}/{name}".removesuffix("/")

    def overall(self, name: str) -> str:
        """One of the whole run's files."""
        return str(self.plan.root / name)

    def step(self, job: str, reads: OfUnit | tuple[str, ...] = (), **facts: Any) -> "Step":
        """The directives of the rule for jobs such as `fit.{method}`."""
        values = reads if callable(reads) else lambda unit: unit.values(*reads)
        return Step(self, job, values, **facts)

    def results(self, _: Wildcards) -> list[str]:
        """Every sample's and group's files. To plan quickly, one stands for all of a batch's."""
        paths = []
        for unit in self.plan.units:
            *others, section = self.targets(unit)
            if unit.name in self.batched and self.batching:
                others = (
                    [p for p in others if not Path(p).exists()] if Path(section).exists() else []
                )
            paths += [*others, section]
        return paths

    def targets(self, unit: Unit) -> list[str]:
        return [self.path(name, unit.name) for name in (*unit.results, SECTION)]

    def everything(self, wildcards: Wildcards) -> list[str]:
        """All results, since Snakemake would not remake a lost one that nothing needs."""
        return [*self.results(wildcards), *map(self.overall, RUN_FILES)]

    def summary_plan(self, _: Wildcards) -> str:
        record = {"version": VERSION, **self.plan.summary_plan(self.owned)}
        return self.stored(record, "", "summary", digest(record))

    def batch_settings(self, wildcards: Wildcards) -> str:
        """The file that changes with any setting of a sample."""
        unit = self.plan.unit(wildcards["sample"])
        assert unit
        values = as_config(unit.settings.changed(*TOPICS.keys() - {"workflow"}, *_CHOOSING))
        return self.stored(
            values, unit.name, BATCH, digest(values, self.plan.facts.checksums(values, unit.made))
        )

    def most_threads(self, wildcards: Wildcards) -> int:
        unit = self.plan.unit(wildcards["sample"])
        return (unit and unit.settings.threads) or 1

    def stored(self, content: Record, unit: str, job: str, name: str) -> str:
        """The file that holds a job's settings."""
        path = self.plan.private / "settings" / unit / f"{job}.{name}.json"
        if not path.exists():
            write_json(content, path)
            if listed := getattr(self.workflow, "iocache", None):  # Snakemake lists a folder once.
                listed.exists_local[str(path)] = True
        return str(path)

    def tidy(self) -> None:
        """Remove what the run replaces: other settings of its jobs, and results it has no more.

        Were old settings kept, going back to them would give no job a newer input.
        """
        for job in self.workflow.dag.needrun_jobs():
            job.params.get("commands")  # Listing a batch's commands makes their settings known.
        samples = (unit for unit in self.plan.units if isinstance(unit, Sample))
        whole = [self.batch_settings({"sample": sample.name}) for sample in samples]
        for path in map(Path, [*self.steps, *whole, self.summary_plan({})]):
            name, own, _ = path.name.rsplit(".", 2)
            for other in path.parent.glob(f"{name}.{'?' * len(own)}.json"):
                if other != path:
                    other.unlink()
        outputs = (path for job in self.workflow.dag.jobs for path in job.output)
        asked = {os.path.relpath(path, self.plan.root) for path in outputs}
        with _refusing():  # A target may be a file that the plan does not list.
            self.owned.claim(path for path in asked if path.count("/") == 1)
            self.owned.save()
        for unit in (unit for unit in self.plan.units if unit.results):
            current = asked | {f"{unit.name}/{name}" for name in unit.results}
            self.owned.set_aside(set(self.owned.within(unit.name)) - current)

    def report_failures(self) -> None:
        """Write the report that the rule for it never will, now that a job has failed."""
        outcome.report_failures(self.workflow, self.plan, self.owned)


@dataclass(frozen=True)
class Step:
    """The settings, paths and resources of one rule."""

    wiring: Wiring
    job: str
    values: OfUnit
    #: The kind of unit that has this step, and whether a given one does.
    of: Any = Sample
    when: OfUnit = lambda unit, **_: True
    need: OfUnit = lambda unit, **_: costs.need(costs.TREES, unit.taxa)
    #: The `Work` that this step is a share of.
    share_of: OfUnit | None = None

    @property
    def log(self) -> str:
        return self.wiring.path(f"logs/{self.job}.log")

    @property
    def benchmark(self) -> str:
        return self.wiring.path(f"benchmarks/{self.job}.tsv")

    def settings(self, wildcards: Wildcards) -> str:
        if not (unit := self._unit(wildcards)):
            return NOT_PLANNED
        values, facts = self._call(self.values, wildcards), self.wiring.plan.facts
        name = digest(
            values,
            facts.checksums(values.get("settings", values), unit.made),
            self.parts(wildcards),
        )
        job = self.job.removesuffix(".{part}").format_map(wildcards)
        path = self.wiring.stored(values, unit.name, job, name)
        self.wiring.steps[path] = self
        return path

    def given(self, wildcards: Wildcards) -> list[str]:
        """The files that the job's settings name. Of the user's, checksums count, not times."""
        if not (unit := self._unit(wildcards)):
            return []
        values = self._call(self.values, wildcards)
        paths, here = list(named_files(values.get("settings", values))), f"{Path.cwd()}/"
        made = [path.removeprefix(here) for path in paths if path in unit.made]
        own = (path for path in paths if path not in unit.made and not _UNSAFE.search(path))
        return [*made, *map(ancient, own)]

    def files(self, names: Callable[..., Iterable[str]]) -> Callable[[Wildcards], list[str]]:
        """An input that lists files of the unit's folder."""

        def listed(wildcards: Wildcards) -> list[str]:
            found = self._call(names, wildcards) if self._unit(wildcards) else []
            return [self.wiring.path(name, wildcards["sample"]) for name in found]

        return listed

    def members(self, name: str) -> Callable[[Wildcards], list[str]]:
        """An input that lists one file of each of a group's members."""

        def listed(wildcards: Wildcards) -> list[str]:
            members = getattr(self._unit(wildcards), "members", ())
            needed = {one.name: name if one.results else SECTION for one in members}
            return [self.wiring.path(file, member) for member, file in needed.items()]

        return listed

    def matrix(self, wildcards: Wildcards) -> list[str]:
        """The sample's binary matrix, if it has one."""
        unit = self._unit(wildcards)
        held = isinstance(unit, Sample) and unit.choice.matrix
        return [self.wiring.path("work/distances.tfm", wildcards["sample"])] * held

    def value(self, function: OfUnit) -> Callable[[Wildcards], Any]:
        """A param that depends on the unit."""
        return lambda wildcards: self._call(function, wildcards)

    def parts(self, wildcards: Wildcards) -> int:
        return int(self._call(self.share_of, wildcards).parts) if self.share_of else 0

    def needs(self, wildcards: Wildcards) -> Need:
        """Snakemake asks again just before a job starts, when a generated input has a size."""
        plan = self.wiring.plan
        unit = plan.unit(wildcards["sample"])
        assert unit
        found = self._call(self.share_of or self.need, wildcards, plan.sized(unit))
        need: Need = found.need.times(1 / self.parts(wildcards)) if self.share_of else found
        return need

    def threads(self, wildcards: Wildcards) -> int:
        return self.needs(wildcards).threads(self.wiring.most_threads(wildcards))

    def megabytes(self, wildcards: Wildcards, attempt: int, threads: int) -> int:
        return self.needs(wildcards).megabytes(attempt, threads)

    def minutes(self, wildcards: Wildcards, attempt: int) -> int:
        return self.needs(wildcards).minutes(attempt)

    def _unit(self, wildcards: Wildcards) -> Unit | None:
        """The unit, if it has this job."""
        unit = self.wiring.plan.unit(wildcards["sample"])
        return unit if isinstance(unit, self.of) and self._call(self.when, wildcards) else None

    def _call(self, function: OfUnit, wildcards: Wildcards, unit: Unit | None = None) -> Any:
        more = {key: wildcards[key] for key in ("method", "genome") if f"{{{key}}}" in self.job}
        return function(unit or self.wiring.plan.unit(wildcards["sample"]), **more)


@contextmanager
def _refusing() -> Iterator[None]:
    """End Snakemake with one message, where it would print a traceback."""
    try:
        yield
    except InputError as error:
        print(f"treefit: {error}", file=sys.stderr)
        sys.exit(INPUT_FAULT)


def flags(*names: str) -> Callable[..., list[str]]:
    """A param that gives each file of the named inputs to the flag of the same name."""
    return lambda wildcards, input: [w for n in names for p in input[n] for w in (f"--{n}", p)]


def output_flags(name: str) -> Callable[..., list[str]]:
    """The same for an output that a variant of the rule may lack."""
    return lambda wildcards, output: [f"--{name}", output[name]] if output.get(name) else []
