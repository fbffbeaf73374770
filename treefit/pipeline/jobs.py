"""A sample's jobs. Each is handed only the settings that its result depends on.

A change in any other setting therefore cannot rerun it.
"""

import hashlib
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from treefit.formats.text import blaming
from treefit.methods.registry import METHODS
from treefit.model.settings import WORK
from treefit.pipeline import costs
from treefit.pipeline.choice import MOST_TAXA_EXPORTED, choose
from treefit.pipeline.config import Config, names_file
from treefit.pipeline.costs import Need
from treefit.pipeline.environment import code_version
from treefit.pipeline.files import FileFacts
from treefit.pipeline.folder import Record

#: The most independent chains in a search at the normal effort.
RESTARTS = 2

READING = (
    "format",
    "alphabet",
    "model",
    "gamma_shape",
    "deletion",
    "min_overlap",
    "constant_sites",
)
_INPUT = ("input", "points", "mask", *READING)
_PROBLEM = ("norm", "weights", "limits")
_SEARCH = ("seed", "effort")
_ROOTING = ("outgroup", "midpoint", "ladderize")


@dataclass(frozen=True)
class Job:
    """A name such as `fit.nj` or `band.3`, whose first word is the rule and the step."""

    name: str
    settings: Record
    need: Need

    @property
    def step(self) -> str:
        return self.name.partition(".")[0]

    @cached_property
    def digest(self) -> str:
        """Changes with the settings, the content of the files in them, and the package."""
        text = json.dumps([code_version(), self.settings], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:20]


class SampleJobs:
    """Lists the jobs, each after those that it waits for. InputError if the sample cannot run."""

    def __init__(self, config: Config, facts: FileFacts) -> None:
        self.config = config
        self.checksums = {
            key: facts.checksum(value)
            for key, value in config.items()
            if isinstance(value, str) and names_file(key, value)
            if not (key == "input" and config["generated_inputs"])
        }
        self.size = facts.size(config)
        with blaming(config["input"]):
            self.choice = choose(self.size, config)

    def __iter__(self) -> Iterator[Job]:
        jobs = [*self._distances(), *self._methods(), *self._best(), *self._phylogeny()]
        yield from jobs
        trees = {"methods": list(self.choice.methods), **self._pick("reference")}
        comparison = Job(
            "compare",
            trees | {"feasible": self.choice.compare},
            costs.need(costs.COMPARISON, self.size.taxa * self.choice.compare),
        )
        yield comparison
        page = {
            **trees,
            **self._pick("input", "metadata", "color_by", "figures", "reference", *_PROBLEM),
            "source": self._source(),
            "skipped": self.choice.skipped,
            "notes": self.choice.notes,
            "stated": self._pick("polish", *_SEARCH),
            # So that this one digest tells whether the whole sample is up to date.
            "jobs": {job.name: job.digest for job in (*jobs, comparison)},
        }
        cost = costs.PAGE if self.choice.matrix else costs.TREES
        need = costs.need(cost, self.size.taxa)
        yield Job(
            "page", page, need if self.choice.matrix else need.then(costs.distances(self.size))
        )

    def _distances(self) -> Iterator[Job]:
        size, matrix = self.size, self.choice.matrix
        source = self._pick(*_INPUT) | {"points": size.kind == "points"}
        whole = costs.distances(size)
        parts = self._parts(whole, size.taxa) if matrix and size.kind == "alignment" else 0
        for part in range(parts):
            need = costs.distances(size, held=16 * size.taxa**2 / parts).times(1 / parts)
            yield Job(f"band.{part}", {"source": source, "part": [part, parts]}, need)
        check = {"source": source, "matrix": matrix, "parts": parts}
        yield Job("check", check, costs.check(size, matrix).times(1 / (parts or 1)))
        if matrix and size.taxa <= MOST_TAXA_EXPORTED:
            yield Job("export_distances", {}, costs.need(costs.EXPORT, size.taxa))

    def _methods(self) -> Iterator[Job]:
        for name, polish in self.choice.methods.items():
            method = METHODS[name]
            settings = self._method(name)
            need = costs.method(method, self.size, self.choice.matrix, self.config)
            divisible = "roots" in method.reads and settings["shape"] == "tree"
            parts = self._parts(need, self.config.get("roots", self.size.taxa)) if divisible else 0
            yield from self._shares(f"fit_part.{name}", settings, need, parts)
            if polish == "full":
                settings = settings | {"options": self._pick(*method.reads, *_SEARCH)}
            need = need.times(not parts).then(costs.need(costs.POLISH[polish], self.size.taxa))
            yield Job(f"fit.{name}", {**settings, "polish": polish, "parts": parts}, need)

    def _best(self) -> Iterator[Job]:
        choice, taxa = self.choice, self.size.taxa
        settings = {**self._method("best"), "starts": list(choice.methods)}
        need = costs.need(costs.TREES, taxa)
        if choice.search:
            need = costs.method(METHODS["best"], self.size, True, self.config)
        restarts = int(RESTARTS * WORK[self.config["effort"]])
        parts = self._parts(need, restarts) if choice.search else 0
        yield from self._shares("best_part", settings, need, parts)
        yield Job(
            "best", {**settings, "search": choice.search, "parts": parts}, need.times(not parts)
        )
        if choice.bound:
            problem = {
                "shape": choice.shape,
                **self._pick(*_PROBLEM),
                "options": self._pick(*_SEARCH),
            }
            yield Job("bound", problem, costs.bound(self.size, self.config))

    def _phylogeny(self) -> Iterator[Job]:
        name, replicates = self.choice.phylogeny, self.choice.replicates
        parts = 0
        if replicates:
            need = costs.replicate(name, self.size, self.config).times(replicates)
            parts = self._parts(need, replicates) or 1
            settings = {
                **self._pick("seed", "transfer"),
                "source": self._pick(*_INPUT),
                "fit": self._method(name),
                "search": self._pick(*_SEARCH),
                "replicates": replicates,
            }
            yield from self._shares("bootstrap", settings, need, parts)
        rooting = {"method": name, "parts": parts, **self._pick(*_ROOTING)}
        yield Job("phylogeny", rooting, costs.need(costs.TREES, self.size.taxa))

    def _method(self, name: str) -> Record:
        method, shape = METHODS[name], self.choice.shape
        return {
            "method": name,
            "shape": shape if shape in method.shapes else method.shapes[0],
            **self._pick(*_PROBLEM),
            "options": self._pick(*method.reads),
            "source": self._source(streams=not method.max_taxa),
        }

    def _source(self, streams: bool = False) -> Record | None:
        """How to read the input, for a job that cannot make do with the matrix."""
        if self.choice.matrix and not streams:
            return None
        return self._pick(*_INPUT) | {"points": self.size.kind == "points"}

    def _pick(self, *keys: str) -> Record:
        picked = {key: self.config[key] for key in keys if key in self.config}
        return picked | {
            f"{key}_sha256": self.checksums[key] for key in keys if key in self.checksums
        }

    def _parts(self, need: Need, pieces: int) -> int:
        """The jobs to split work into, or 0 if it stays whole."""
        parts: int = math.ceil(need.seconds / (60 * self.config["job_minutes"]))
        parts = min(parts, pieces, int(self.config["most_parts"]))
        return parts if parts > 1 else 0

    @staticmethod
    def _shares(name: str, settings: Record, need: Need, parts: int) -> Iterable[Job]:
        for part in range(parts):
            yield Job(f"{name}.{part}", {**settings, "part": [part, parts]}, need.times(1 / parts))
