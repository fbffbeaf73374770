"""A sample's jobs. Each is handed only the settings that its result depends on.

A change in any other setting therefore cannot rerun it.
"""

import hashlib
import json
import math
from dataclasses import dataclass
from functools import cached_property

from treefit.formats.text import blaming
from treefit.methods.registry import METHODS
from treefit.model.settings import WORK, weight_power
from treefit.pipeline import costs
from treefit.pipeline.choice import MOST_TAXA_EXPORTED, choose
from treefit.pipeline.config import Config, names_file
from treefit.pipeline.costs import Need
from treefit.pipeline.environment import code_version
from treefit.pipeline.files import FileFacts
from treefit.pipeline.folder import Record, fit_job

#: The most independent chains in a search at the normal effort.
RESTARTS = 2

_INPUT: tuple[str, ...] = ("input", "format", "alphabet", "model", "gamma_shape", "deletion")
_INPUT += ("min_overlap", "constant_sites", "mask")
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
        """Changes with the settings, their files' content, the jobs before it and the package."""
        text = json.dumps([code_version(), self.settings], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:20]


class SampleJobs:
    """Plans `jobs`, each after those that it waits for. InputError if the sample cannot run."""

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
        self.jobs: dict[str, Job] = {}
        self._add_distances()
        fits = [self._add_fit(name, polish) for name, polish in self.choice.methods.items()]
        self._add_best(fits)
        self._add_phylogeny()
        self._add_page(fits)

    def _add_distances(self) -> None:
        size, matrix, source = self.size, self.choice.matrix, {"source": self._input()}
        divisible = matrix and size.kind == "alignment"
        parts = self._parts(costs.distances(size, self.config), size.taxa) if divisible else 0
        band = costs.distances(size, self.config, held=16 * size.taxa**2 / (parts or 1))
        bands = self._add_shares("band", source, band, parts, after=[])
        need = costs.check(size, matrix, self.config).times(1 / (parts or 1))
        self._add("check", source | {"matrix": matrix, "parts": parts}, need, bands)
        if matrix and size.taxa <= MOST_TAXA_EXPORTED:
            self._add("export_distances", {}, costs.need(costs.EXPORT, size.taxa), ["check"])

    def _add_fit(self, name: str, polish: str) -> str:
        method, settings, taxa = METHODS[name], self._method(name), self.size.taxa
        need = costs.method(method, self.size, self.choice.matrix, self.config)
        divisible = "roots" in method.reads and settings["shape"] == "tree"
        parts = self._parts(need, self.config.get("roots", taxa)) if divisible else 0
        shares = self._add_shares(f"fit_part.{name}", settings, need, parts, ["check"])
        if polish == "full":
            settings["options"] = self._pick(*method.reads, *_SEARCH)
        settings |= {"polish": polish, "parts": parts}
        need = need.times(not parts).then(costs.need(costs.POLISH[polish], taxa))
        return self._add(fit_job(name), settings, need, ["check", *shares])

    def _add_best(self, fits: list[str]) -> None:
        choice, parts = self.choice, 0
        settings = self._method("best") | {"starts": list(choice.methods), "search": choice.search}
        need = costs.need(costs.TREES, self.size.taxa)
        if choice.search:
            need = costs.method(METHODS["best"], self.size, True, self.config)
            parts = self._parts(need, int(RESTARTS * WORK[self.config["effort"]]))
        shares = self._add_shares("best_part", settings, need, parts, fits)
        need = costs.need(costs.TREES, self.size.taxa) if parts else need
        self._add("best", settings | {"parts": parts}, need, fits + shares)
        if choice.bound:
            settings = {"shape": choice.shape, **self._problem(), "options": self._pick(*_SEARCH)}
            self._add("bound", settings, costs.bound(self.size, self.config), ["check"])

    def _add_phylogeny(self) -> None:
        name, replicates = self.choice.phylogeny, self.choice.replicates
        need = costs.replicate(name, self.size, self.config).times(replicates)
        parts = self._parts(need, replicates) or min(replicates, 1)
        settings = {
            **self._pick("seed", "transfer"),
            "source": self._input(),
            "fit": self._method(name),
            "search": self._pick(*_SEARCH),
            "replicates": replicates,
        }
        batches = self._add_shares("bootstrap", settings, need, parts, [fit_job(name)])
        settings = {"method": name, "parts": parts, **self._pick(*_ROOTING)}
        need = costs.need(costs.TREES, self.size.taxa)
        self._add("phylogeny", settings, need, [fit_job(name), *batches])

    def _add_page(self, fits: list[str]) -> None:
        choice = self.choice
        trees = {"methods": list(choice.methods), **self._pick("reference")}
        need = costs.need(costs.COMPARISON, self.size.taxa if choice.compare else 0)
        self._add("compare", trees | {"feasible": choice.compare}, need, [*fits, "best"])
        settings = {
            **trees,
            **self._pick("metadata", "color_by", "figures"),
            **self._problem(),
            "source": None if choice.matrix else self._input(),
            "skipped": choice.skipped,
            "notes": choice.notes,
            "stated": self._pick("polish", *_SEARCH),
        }
        self._add(
            "page", settings, costs.page(self.size, choice.matrix, self.config), list(self.jobs)
        )

    def _add(self, name: str, settings: Record, need: Need, after: list[str]) -> str:
        earlier = {job: self.jobs[job].digest for job in after}
        self.jobs[name] = Job(name, settings | {"after": earlier}, need)
        return name

    def _add_shares(
        self, name: str, settings: Record, need: Need, parts: int, after: list[str]
    ) -> list[str]:
        return [
            self._add(f"{name}.{k}", settings | {"part": [k, parts]}, need.times(1 / parts), after)
            for k in range(parts)
        ]

    def _parts(self, need: Need, pieces: int) -> int:
        """The jobs to split work of so many pieces into, or 0 if it stays whole."""
        parts: int = math.ceil(need.seconds / (60 * self.config["job_minutes"]))
        parts = min(parts, pieces, int(self.config["most_parts"]))
        return parts if parts > 1 else 0

    def _method(self, name: str) -> Record:
        method, shape = METHODS[name], self.choice.shape
        return {
            "method": name,
            "shape": shape if shape in method.shapes else method.shapes[0],
            **self._problem(),
            "options": self._pick(*method.reads),
            "source": None if self.choice.matrix and method.max_taxa else self._input(),
        }

    def _input(self) -> Record:
        return self._pick(*_INPUT) | {"points": self.size.kind == "points"}

    def _problem(self) -> Record:
        power = weight_power(self.config["weights"]) if "weights" in self.config else None
        return self._pick("norm", "weights", "limits") | {"power": power}

    def _pick(self, *keys: str) -> Record:
        """These settings, where they are set, and the checksums of those that are files."""
        picked = {key: self.config[key] for key in keys if key in self.config}
        return picked | {f"{k}_sha256": self.checksums[k] for k in keys if k in self.checksums}
