"""A small sample's steps as one job. Its files and its commands are read off the other rules."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from types import SimpleNamespace
from typing import Any

from snakemake.io import directory
from snakemake.utils import format as expanded

from treefit.api.costs import Need
from treefit.formats.output import write_text
from treefit.pipeline.files import digest
from treefit.pipeline.units import Sample
from treefit.pipeline.wiring import NOT_PLANNED, Wildcards, Wiring

RULE = "all_steps"
#: Only some steps share their work, so a job of all steps takes a thread for this many seconds.
SECONDS_A_THREAD = 120
#: How every step's command ends. The job of all steps has threads and a log of its own.
_ENDING = " --threads {threads}"


@dataclass
class Chain:
    """A sample's jobs, each after those that it needs."""

    commands: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    #: The patterns of the files that they make, by path.
    outputs: dict[str, str] = field(default_factory=dict)
    needs: list[Need] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)

    @property
    def need(self) -> Need:
        return reduce(Need.then, self.needs)


@dataclass(frozen=True)
class Batch:
    """The rule for the samples that make the same files."""

    wiring: Wiring
    name: str
    chains: Mapping[str, Chain]

    @property
    def samples(self) -> str:
        return "|".join(map(re.escape, self.chains))

    @property
    def outputs(self) -> list[str]:
        return list(next(iter(self.chains.values())).outputs.values())

    def take_precedence(self) -> None:
        """Prefer this rule, just defined, to those whose files it makes."""
        workflow = self.wiring.workflow
        *_, own = workflow.rules
        for name in {rule for chain in self.chains.values() for rule in chain.rules}:
            # The names are final, and `ruleorder` would give them a module's prefix again.
            workflow._ruleorder.add(own.name, name)

    def inputs(self, wildcards: Wildcards) -> list[str]:
        return self.chains[wildcards["sample"]].inputs

    def commands(self, wildcards: Wildcards) -> str:
        """The file that lists them."""
        lines = self.chains[wildcards["sample"]].commands
        folder = self.wiring.plan.private / "settings" / wildcards["sample"]
        if not (path := folder / f"{RULE}.{digest(lines)}.txt").exists():
            write_text("".join(f"{line}\n" for line in lines), path)
        return str(path)

    def threads(self, wildcards: Wildcards) -> int:
        need, unit = (
            self.chains[wildcards["sample"]].need,
            self.wiring.plan.unit(wildcards["sample"]),
        )
        most = unit.settings.threads if unit else None
        return min(need.threads(most or 1), 1 + int(need.seconds // SECONDS_A_THREAD))

    def megabytes(self, wildcards: Wildcards, attempt: int, threads: int) -> int:
        return self.chains[wildcards["sample"]].need.megabytes(attempt, threads)

    def minutes(self, wildcards: Wildcards, attempt: int) -> int:
        return self.chains[wildcards["sample"]].need.minutes(attempt)


def batches(wiring: Wiring) -> list[Batch]:
    """The rules to define. There are none if the user asks for single files or rules."""
    plan, asked = wiring.plan, wiring.workflow.dag_settings
    rules = [rule for rule in wiring.workflow.rules if "settings" in rule.input.keys()]  # noqa: SIM118
    if not wiring.workflow.is_main_process:
        jobs = ((job.rulename, job.wildcards_dict) for job in asked.target_jobs or ())
        own = ((name[name.index(RULE) :], w["sample"]) for name, w in jobs if RULE in name)
        return [
            Batch(wiring, name, {sample: _chain(wiring, rules, sample)}) for name, sample in own
        ]
    named = [*asked.targets, *asked.forcerun, *asked.until, *asked.omit_from] if asked else []
    whole = all(re.fullmatch(rf"(\w+_)?(all|default|{RULE}(_\d+)?)", str(name)) for name in named)
    settings = plan.settings
    if not whole or len(plan.rows) <= settings.batch_samples or settings.generated_inputs:
        return []
    alike: dict[tuple[str, ...], dict[str, Chain]] = {}
    for unit in plan.units:
        if isinstance(unit, Sample) and not unit.genomes:  # Old genomes keep their sketches.
            chain = _chain(wiring, rules, unit.name)
            if chain.need.seconds <= 60 * settings.job_minutes:
                alike.setdefault(tuple(chain.outputs.values()), {})[unit.name] = chain
    names = [RULE, *(f"{RULE}_{number}" for number in range(2, len(alike) + 1))]
    return [
        Batch(wiring, name, chains) for name, chains in zip(names, alike.values(), strict=False)
    ]


def _chain(wiring: Wiring, rules: list[Any], sample: str) -> Chain:
    unit, chain = wiring.plan.unit(sample), Chain()
    assert unit
    wanted: list[str | _Job] = list(reversed(wiring.targets(unit)))
    while wanted:
        item = wanted.pop()
        if isinstance(item, _Job):
            item.join(chain, wiring)
        elif item in chain.outputs or item in chain.inputs:
            continue
        elif job := next(_producers(rules, item), None):
            wanted += [job, *reversed(job.input)]
        else:
            chain.inputs.append(item)
    return chain


@dataclass(frozen=True)
class _Job:
    rule: Any
    wildcards: dict[str, str]
    input: Any

    def join(self, chain: Chain, wiring: Wiring) -> None:
        rule, wildcards = self.rule, self.wildcards
        output, _ = rule.expand_output(wildcards)
        params, _ = rule.expand_params(wildcards, self.input, output, None)
        names = {"input": self.input, "output": output, "params": params}
        command = rule.shellcmd.partition(_ENDING)[0]
        chain.commands.append(expanded(command, wildcards=SimpleNamespace(**wildcards), **names))
        kept = wildcards | {"sample": "{sample}"}
        for path, pattern in zip(output, rule.output, strict=True):
            flagged = directory if path.is_directory else str
            chain.outputs[str(path)] = flagged(str(pattern).format_map(kept))
        step, own = wiring.jobs[self.input.settings]
        chain.needs.append(step.needs(own))
        chain.rules.append(rule.name)


def _producers(rules: list[Any], path: str) -> Iterator[_Job]:
    for rule in (rule for rule in rules if rule.is_producer(path)):
        wildcards = rule.get_wildcards(path)
        if (input := rule.expand_input(wildcards)[0]).settings != NOT_PLANNED:
            yield _Job(rule, wildcards, input)
