"""A small sample's steps as one job. Its files and its commands are read off the other rules."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from snakemake.io import directory
from snakemake.utils import format as expanded

from treefit.api.costs import Need
from treefit.formats.output import write_text
from treefit.pipeline import work
from treefit.pipeline.folder import Record, read_record, write_record
from treefit.pipeline.sample import Sample
from treefit.pipeline.step import NOT_PLANNED, Wildcards
from treefit.pipeline.units import VIEWER_FOLDERS
from treefit.pipeline.wiring import BATCH, Wiring

#: Only some steps share their work, so a job of all steps takes a thread for this many seconds.
SECONDS_A_THREAD = 120
#: How every step's command ends. The job of all steps has threads and a log of its own.
_ENDING = " --threads {threads}"


@dataclass(frozen=True)
class _Job:
    rule: Any
    wildcards: dict[str, str]
    input: Any

    @property
    def output(self) -> Any:
        return self.rule.expand_output(self.wildcards)[0]

    @property
    def command(self) -> str:
        names = {"input": self.input, "output": self.output}
        names["params"], _ = self.rule.expand_params(self.wildcards, *names.values(), None)
        text = self.rule.shellcmd.partition(_ENDING)[0]
        return str(expanded(text, wildcards=SimpleNamespace(**self.wildcards), **names))


@dataclass(frozen=True)
class Batch:
    """The rule for samples that have the same jobs."""

    wiring: Wiring
    name: str
    samples: list[str]
    #: What the jobs make within a sample's folder.
    files: list[str]
    needs: dict[str, Need] = field(default_factory=dict)

    def entry(self) -> Record:
        return {key: getattr(self, key) for key in ("name", "samples", "files")}

    @property
    def constraint(self) -> str:
        return "|".join(map(re.escape, self.samples))

    @property
    def outputs(self) -> list[str]:
        flagged = ((directory if name in VIEWER_FOLDERS else str, name) for name in self.files)
        return [flag(self.wiring.path(name)) for flag, name in flagged]

    def settings(self, wildcards: Wildcards) -> str:
        return self.wiring.batch_settings(wildcards) if self.wiring.batching else NOT_PLANNED

    def need(self, wildcards: Wildcards) -> Need:
        if (sample := wildcards["sample"]) not in self.needs:
            self.needs[sample] = _need(self.wiring, _jobs(self.wiring, sample), sample)
        return self.needs[sample]

    def take_precedence(self) -> None:
        """Prefer this rule, just defined, to those of the steps."""
        *_, own = self.wiring.workflow.rules
        for rule in _step_rules(self.wiring):
            # The names are final, and `ruleorder` would give them a module's prefix again.
            self.wiring.workflow._ruleorder.add(own.name, rule.name)

    def commands(self, wildcards: Wildcards) -> str:
        """The file that lists them. A dry run is spared the work."""
        path = Path(self.wiring.batch_settings(wildcards)).with_name(f"{BATCH}.txt")
        workflow = self.wiring.workflow
        if workflow.is_main_process and not workflow.output_settings.dryrun:
            jobs = _jobs(self.wiring, wildcards["sample"])
            write_text("".join(f"{job.command}\n" for job in jobs), path)
        return str(path)

    def threads(self, wildcards: Wildcards) -> int:
        need, most = self.need(wildcards), self.wiring.most_threads(wildcards)
        return min(need.threads(most), 1 + int(need.seconds // SECONDS_A_THREAD))

    def megabytes(self, wildcards: Wildcards, attempt: int, threads: int) -> int:
        return self.need(wildcards).megabytes(attempt, threads)

    def minutes(self, wildcards: Wildcards, attempt: int) -> int:
        return self.need(wildcards).minutes(attempt)


def batches(wiring: Wiring) -> list[Batch]:
    """The rules to define. A cluster's nodes read them from a file, and so plan no other sample."""
    record, workflow = wiring.plan.private / "batches.json", wiring.workflow
    if not workflow.is_main_process:
        return [Batch(wiring, **entry) for entry in read_record(record)["batches"]]
    found = _planned(wiring)
    if not workflow.output_settings.dryrun:
        write_record({"batches": [batch.entry() for batch in found]}, record)
    return found


def _planned(wiring: Wiring) -> list[Batch]:
    plan, settings = wiring.plan, wiring.plan.settings
    if len(plan.rows) <= settings.batch_samples or settings.generated_inputs:
        return []
    alike: dict[object, tuple[list[_Job], dict[str, Need]]] = {}
    # A folder of genomes is never batched, so that its sketches outlast a rerun.
    for sample in (unit for unit in plan.units if isinstance(unit, Sample) and not unit.genomes):
        if (outline := _outline(sample)) not in alike:
            alike[outline] = _jobs(wiring, sample.name), {}
        jobs, needs = alike[outline]
        if (need := _need(wiring, jobs, sample.name)).seconds <= 60 * settings.job_minutes:
            needs[sample.name] = need
            wiring.batched.add(sample.name)
    found = [(jobs, needs) for jobs, needs in alike.values() if needs]
    return [
        Batch(
            wiring,
            f"{BATCH}_{number}" if number > 1 else BATCH,
            list(needs),
            [path.removeprefix(_folder(wiring, job)) for job in jobs for path in job.output],
            needs,
        )
        for number, (jobs, needs) in enumerate(found, 1)
    ]


def _outline(sample: Sample) -> object:
    """What two samples share if they have the same jobs."""
    fits = (work.tries(sample, method) for method in (*sample.choice.methods, "best"))
    parts = (one.parts for one in (work.distances(sample), work.replicates(sample), *fits))
    return *sample.shown, *sample.estimate, *parts


def _folder(wiring: Wiring, job: _Job) -> str:
    return wiring.path("", job.wildcards["sample"]) + "/"


def _need(wiring: Wiring, jobs: list[_Job], sample: str) -> Need:
    """What such jobs take in all, for this sample."""
    steps = ((wiring.steps[job.input.settings], job.wildcards) for job in jobs)
    return reduce(Need.then, (step.needs(own | {"sample": sample}) for step, own in steps))


def _step_rules(wiring: Wiring) -> list[Any]:
    return [rule for rule in wiring.workflow.rules if rule.input.get("settings")]


def _jobs(wiring: Wiring, sample: str) -> list[_Job]:
    """The jobs that make a sample's results, each after those that it needs."""
    rules = _step_rules(wiring)
    unit, seen, jobs = wiring.plan.unit(sample), set(), []
    assert unit
    wanted: list[str | _Job] = list(reversed(wiring.targets(unit)))
    while wanted:
        if isinstance(item := wanted.pop(), _Job):
            jobs.append(item)
        elif item not in seen and (job := next(_producers(rules, item), None)):
            seen |= set(job.output)
            wanted += [job, *reversed(job.input)]
    return jobs


def _producers(rules: list[Any], path: str) -> Iterator[_Job]:
    for rule in (rule for rule in rules if rule.is_producer(path)):
        wildcards = rule.get_wildcards(path)
        if (input := rule.expand_input(wildcards)[0]).settings != NOT_PLANNED:
            yield _Job(rule, wildcards, input)
