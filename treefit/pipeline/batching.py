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
from treefit.pipeline.units import Sample
from treefit.pipeline.wiring import BATCH, NOT_PLANNED, Wildcards, Wiring

#: Only some steps share their work, so a job of all steps takes a thread for this many seconds.
SECONDS_A_THREAD = 120
#: How every step's command ends. The job of all steps has threads and a log of its own.
_ENDING = " --threads {threads}"
_WHOLE_RUN = re.compile(rf"(\w+_)?(all|default|{BATCH}(_\d+)?)")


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


@dataclass
class Batch:
    """The rule for samples that have the same jobs, such as those of its first sample."""

    wiring: Wiring
    jobs: list[_Job]
    name: str = BATCH
    #: What each of its samples takes in all.
    needs: dict[str, Need] = field(default_factory=dict)

    @property
    def samples(self) -> str:
        return "|".join(map(re.escape, self.needs))

    @property
    def outputs(self) -> list[str]:
        own = self.wiring.path("", self.jobs[0].wildcards["sample"])
        paths = (path for job in self.jobs for path in job.output)
        pattern = self.wiring.path("")
        return [(directory if p.is_directory else str)(pattern + p[len(own) :]) for p in paths]

    def need_of(self, sample: str) -> Need:
        steps = ((self.wiring.steps[job.input.settings], job.wildcards) for job in self.jobs)
        return reduce(Need.then, (step.needs(own | {"sample": sample}) for step, own in steps))

    def take_precedence(self) -> None:
        """Prefer this rule, just defined, to those whose files it makes."""
        *_, own = self.wiring.workflow.rules
        for name in {job.rule.name for job in self.jobs}:
            # The names are final, and `ruleorder` would give them a module's prefix again.
            self.wiring.workflow._ruleorder.add(own.name, name)

    def commands(self, wildcards: Wildcards) -> str:
        """The file that lists them. A dry run is spared the work."""
        path = Path(self.wiring.batch_settings(wildcards)).with_name(f"{BATCH}.txt")
        if not self.wiring.workflow.output_settings.dryrun:
            jobs = _jobs(self.wiring, wildcards["sample"])
            write_text("".join(f"{job.command}\n" for job in jobs), path)
        return str(path)

    def threads(self, wildcards: Wildcards) -> int:
        need, most = self.needs[wildcards["sample"]], self.wiring.most_threads(wildcards)
        return min(need.threads(most), 1 + int(need.seconds // SECONDS_A_THREAD))

    def megabytes(self, wildcards: Wildcards, attempt: int, threads: int) -> int:
        return self.needs[wildcards["sample"]].megabytes(attempt, threads)

    def minutes(self, wildcards: Wildcards, attempt: int) -> int:
        return self.needs[wildcards["sample"]].minutes(attempt)


def batches(wiring: Wiring) -> list[Batch]:
    """The rules to define. There are none if the user asks for single files or rules."""
    plan, asked, settings = wiring.plan, wiring.workflow.dag_settings, wiring.plan.settings
    if not wiring.workflow.is_main_process:
        own = (job for job in asked.target_jobs or () if BATCH in job.rulename)
        return [_on_node(wiring, job.rulename, job.wildcards_dict["sample"]) for job in own]
    named = [*asked.targets, *asked.forcerun, *asked.until, *asked.omit_from] if asked else []
    whole = all(_WHOLE_RUN.fullmatch(str(name)) for name in named)
    if not whole or len(plan.rows) <= settings.batch_samples or settings.generated_inputs:
        return []
    alike: dict[object, Batch] = {}
    # A folder of genomes is never batched, so that its sketches outlast a rerun.
    for sample in (unit for unit in plan.units if isinstance(unit, Sample) and not unit.genomes):
        if (outline := sample.outline) not in alike:
            alike[outline] = Batch(wiring, _jobs(wiring, sample.name))
        if (need := alike[outline].need_of(sample.name)).seconds <= 60 * settings.job_minutes:
            alike[outline].needs[sample.name] = need
            wiring.batched.add(sample.name)
    found = [batch for batch in alike.values() if batch.needs]
    for number, batch in enumerate(found[1:], 2):
        batch.name = f"{BATCH}_{number}"
    return found


def _on_node(wiring: Wiring, rule: str, sample: str) -> Batch:
    batch = Batch(wiring, _jobs(wiring, sample), rule[rule.index(BATCH) :])
    batch.needs[sample] = batch.need_of(sample)
    return batch


def _jobs(wiring: Wiring, sample: str) -> list[_Job]:
    """The jobs that make a sample's results, each after those that it needs."""
    rules = [rule for rule in wiring.workflow.rules if rule.input.get("settings")]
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
