"""What a sample or a group gets: its results, and the settings and the work of their steps."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from treefit.api import costs
from treefit.api.choice import Choice, choose
from treefit.api.costs import Need
from treefit.bounds.sizes import MOST_TAXA_CERTIFIED
from treefit.formats.sizes import Size
from treefit.methods.registry import BASE_MEMORY, METHODS
from treefit.model.settings import WORK, Settings
from treefit.pipeline.folder import REPORT, Record
from treefit.stages.config import Config, as_config

MOST_TAXA_EXPORTED = 3_000
MOST_TAXA_COMPARED = 30_000
MOST_TAXA_VIEWED = 20_000
VIEWER_FOLDERS = "microreact", "itol"
#: Without a matrix, a second pass over the pairs would cost as much as the fit.
MOST_TAXA_RESCORED = 20_000
#: The most independent chains in a search at the normal effort.
RESTARTS = 2
#: The settings that `treefit align` has applied to what it writes.
ALIGNING = "input", "format", "locus", "mask"
#: For each pair of a band: it is held, and then written.
_BAND_BYTES = 16
#: Kalign takes these seconds for a sequence and a pair of sites, and these bytes for a letter.
_ALIGNING_SECONDS, _ALIGNING_BYTES = 2e-8, 300


@dataclass(frozen=True, eq=False)
class Unit:
    """One folder of results."""

    folder: Path
    settings: Settings

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def made(self) -> list[str]:
        """The files that its settings name and that rules make."""
        return [self.settings.input or ""] * self.settings.generated_inputs

    @property
    def taxa(self) -> int:
        return 0

    @property
    def results(self) -> list[str]:
        """Its files for the user, within its folder."""
        return []

    def values(self, *chosen: str) -> Config:
        """The named topics and settings, as a job is to read them."""
        return as_config(self.settings.changed(*chosen)) if chosen else {}

    @property
    def shown(self) -> list[str]:
        """The files that its page is made from."""
        return [name for name in self.results if name != REPORT]

    def page_need(self) -> Need:
        return costs.need(costs.PAGE, self.taxa)

    def page_plan(self) -> Record:
        """What `treefit report` is to show."""
        shown = self.values("report", "problem", "work", "polish")
        return {"settings": shown, "results": [n for n in self.results if n not in VIEWER_FOLDERS]}


@dataclass(frozen=True, eq=False)
class Refused(Unit):
    """A sample that cannot run."""

    cause: str
    #: Whether its input is sound, and only a name in its settings is wrong.
    mistyped: bool = False


@dataclass(frozen=True, eq=False)
class Group(Unit):
    members: list[Unit]

    @property
    def taxa(self) -> int:
        return max(member.taxa for member in self.members)

    @property
    def results(self) -> list[str]:
        joined = ["concatenated.fasta", "concatenated.nwk", "concatenated.json"]
        return ["combined.nwk", "combined.nex", *joined * self.settings.concatenate, REPORT]

    @property
    def size(self) -> Size:
        """Of the members' alignments joined end to end, if one of them has all the taxa."""
        sites = sum(member.size.sites for member in self.members if isinstance(member, Sample))
        return Size("alignment", self.taxa, sites)

    @property
    def membership(self) -> Config:
        return {"group": ",".join(member.name for member in self.members)}

    def estimating(self) -> Config:
        """What the phylogeny of the joined alignments depends on."""
        chosen = "model", "gamma_shape", "phylogeny", "support", "work", "writing", "memory_gb"
        return self.values(*chosen) | self.rooting()

    def estimate_need(self) -> Need:
        fit = costs.replicate("likelihood", self.size, self.settings)
        return fit.times(1 + (self.settings.bootstrap or 0))

    def rooting(self) -> Config:
        """A group's tree is rooted as a phylogeny is, on all its members' outgroups."""
        outgroup = dict.fromkeys(name for one in self.members for name in one.settings.outgroup)
        asked = {key: getattr(self.settings, key) is not False for key in ("midpoint", "ladderize")}
        return asked | {"outgroup": list(outgroup)}

    def combining(self) -> Config:
        chosen = {"consensus": "species"} | self.values("consensus", "rescale", "work", "writing")
        return chosen | self.rooting() | self.membership

    @property
    def shown(self) -> list[str]:
        return [*super().shown, "work/combined.json"]

    def page_plan(self) -> Record:
        members = [member.name for member in self.members]
        return {"settings": self.values("figures"), "results": self.results, "members": members}


@dataclass(frozen=True, eq=False)
class Sample(Unit):
    """InputError if no method can take it."""

    #: An input that is still to be generated has no taxa, and so gets every step, unsplit.
    size: Size
    unaligned: bool = False
    #: A folder's assemblies, by keys that change with their names and content.
    genomes: Mapping[str, str] = field(default_factory=dict)
    choice: Choice = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "choice", choose(self.size, self.settings))

    @property
    def taxa(self) -> int:
        return self.size.taxa

    @property
    def prepared(self) -> str | None:
        """The file that the first step makes of the input, if later ones read that instead."""
        name = "alignment.fasta" if self.unaligned else "work/genomes.sketch"
        return str(self.folder / name) if self.unaligned or self.genomes else None

    @property
    def made(self) -> list[str]:
        return [*super().made, *filter(None, [self.prepared])]

    def values(self, *chosen: str) -> Config:
        values = super().values(*chosen)
        if "input" in values and self.prepared:
            values = {key: values[key] for key in values if key not in ALIGNING}
            values["input"] = self.prepared
        return values

    def aligning(self) -> Config:
        return super().values(*ALIGNING, "alphabet")

    @cached_property
    def results(self) -> list[str]:
        settings, clusters = self.settings, bool(self.settings.thresholds)
        annotated = (clusters or bool(settings.metadata)) and self.taxa <= MOST_TAXA_VIEWED
        wanted = {
            "alignment.fasta": self.unaligned,
            "qc.tsv": True,
            "distances.tsv": self.choice.matrix and self.taxa <= MOST_TAXA_EXPORTED,
            **dict.fromkeys(self.trees.values(), True),
            "certificate.json": self.certified,
            **dict.fromkeys(("phylogeny.nwk", "phylogeny.nex", "phylogeny.json"), True),
            **dict.fromkeys(("clusters.tsv", "clusters.json", "changes.tsv"), clusters),
            **dict.fromkeys(("neighbours.tsv", "linelist.tsv", "linelist.xlsx"), clusters),
            **dict.fromkeys(("dated.nwk", "dated.nex", "dated.json"), bool(settings.dates)),
            "mutations.tsv": settings.model == "snps" or self.size.kind == "variants",
            **dict.fromkeys(("auspice.json", *VIEWER_FOLDERS), annotated),
            "comparison.tsv": self.taxa <= MOST_TAXA_COMPARED,
            REPORT: True,
        }
        return [name for name in wanted if wanted[name]]

    @cached_property
    def trees(self) -> dict[str, str]:
        """The file of each method's own and polished tree, and of the best fit, by label."""
        labels = (label for method in self.choice.methods for label in self.labels(method))
        return {label: f"trees/{label}.nwk" for label in labels} | {"best": "best-fit.nwk"}

    def labels(self, method: str) -> list[str]:
        """A method's trees. Most honour weights and limits only in the polished one."""
        polished = self.choice.methods.get(method, "none") != "none"
        heeded = METHODS[method].constrained or not self.settings.changed("weights", "limits")
        return [method] * (heeded or not polished) + [f"{method}.polished"] * polished

    def fits(self, method: str, own: bool, polished: bool) -> bool:
        """Whether the method runs, and gives just these trees."""
        wanted = [method] * own + [f"{method}.polished"] * polished
        return method in self.choice.methods and self.labels(method) == wanted

    @property
    def starts(self) -> list[str]:
        """Each method's last tree, which is the polished one where there are two."""
        return [self.trees[self.labels(method)[-1]] for method in self.choice.methods]

    @property
    def estimate(self) -> list[str]:
        """The tree that becomes the phylogeny, and its summary."""
        if (method := self.choice.phylogeny.method) == "best":
            return [self.trees["best"], "work/best.json"]
        return [self.trees[self.labels(method)[0]], f"work/fit.{method}.json"]

    @property
    def certified(self) -> bool:
        return self.choice.bound and self.taxa <= MOST_TAXA_CERTIFIED

    @property
    def scored(self) -> bool:
        return self.choice.matrix or self.taxa <= MOST_TAXA_RESCORED

    def data(self) -> Config:
        """The settings that open the input, unless its saved matrix is all that there is to it."""
        plain = self.size.kind == "matrix" and not self.settings.generated_inputs
        return {} if plain else self.values("reading")

    def fitting(self, method: str = "best") -> Config:
        """Only what this method's trees depend on, so that no other setting reruns it."""
        chosen, choice = METHODS[method], self.choice
        polish = choice.methods.get(method, "full" if choice.search else "none")
        values = self.values("problem", "writing", *chosen.reads, *["work"] * (polish == "full"))
        values |= {} if choice.matrix and chosen.needs == "distances" else self.data()
        values |= {"methods": list(choice.methods)} if method == "best" else {}
        shape = choice.shape if choice.shape in chosen.shapes else chosen.shapes[0]
        return values | {"shape": shape, "polish": polish, "bound": False}

    def estimating(self, *more: str) -> Config:
        """What the phylogeny and its support depend on."""
        plan = self.choice.phylogeny
        chosen = "phylogeny", "support", "problem", "work", "memory_gb", "matrix_taxa"
        values = self.values(*chosen, *METHODS[plan.method].reads, *more) | self.data()
        return values | {"shape": self.choice.shape, "polish": plan.polish}

    def rooting(self) -> Config:
        """What the finished phylogeny depends on."""
        dating = ("dates", "metadata") if self.settings.dates else ()
        return self.estimating("rooting", "writing", *dating)

    def clustering(self) -> Config:
        return self.values("reading", "thresholds", "previous", "metadata", "work")

    def dating(self) -> Config:
        own = "metadata", "dates", "sites", "clock_rate", "keep_root"
        return self.values(*own, "outgroup", "ladderize", "seed", "writing")

    def having(self, name: str) -> list[str]:
        """The named result, if the sample gets it."""
        return [name] * (name in self.results)

    def bounding(self) -> Config:
        return self.values("problem", "work") | {"shape": self.choice.shape}

    @property
    def scored_trees(self) -> list[str]:
        """The phylogeny's comes first, since the model is estimated on the first."""
        return list(dict.fromkeys([self.estimate[0], *self.trees.values()]))

    def scoring(self) -> Config:
        chosen = {"methods": list(self.choice.methods), "phylogeny": self.choice.phylogeny.method}
        return self.data() | chosen

    def comparing(self) -> Config:
        return self.values("reference") | {"methods": list(self.choice.methods)}

    @property
    def shown(self) -> list[str]:
        work = {"checks": True, "bound": self.choice.bound, "scores": self.scored, "best": True}
        work["alignment"] = self.unaligned
        names = [*(name for name in work if work[name]), *(f"fit.{m}" for m in self.choice.methods)]
        matrix = ["work/distances.tfm"] * self.choice.matrix
        return [*super().shown, *matrix, *(f"work/{name}.json" for name in names)]

    def cluster_need(self) -> Need:
        return costs.distances(self.size, self.settings).times(3).then(self.page_need())

    def page_need(self) -> Need:
        return costs.page(self.size, self.choice.matrix, self.settings)

    def score_need(self) -> Need:
        each = (
            costs.need(costs.CHECK, self.taxa, threaded=True)
            if self.choice.matrix
            else self.check_need()
        )
        return each.times(len(self.trees)).then(self.check_need().times(0))

    def page_plan(self) -> Record:
        choice, plan = self.choice, super().page_plan()
        plan["settings"] |= {} if choice.matrix else self.data()
        entries = {"trees": self.trees, "bound": choice.bound, "scored": self.scored}
        return plan | entries | {"skipped": choice.skipped, "notes": choice.notes}

    @property
    def outline(self) -> object:
        """What two samples share if they have the same jobs."""
        fits = map(self.fit_work, [*self.choice.methods, "best"])
        parts = (work.parts for work in (self.distance_work(), self.bootstrap_work(), *fits))
        return *self.shown, *self.estimate, *parts

    def distance_work(self) -> "Work":
        divisible = self.choice.matrix and self.size.kind == "alignment"
        parts = self._work(costs.distances(self.size, self.settings), self.taxa * divisible).parts
        held = _BAND_BYTES * self.taxa**2 / (parts or 1)
        return Work(costs.distances(self.size, self.settings, held), parts)

    def align_need(self) -> Need:
        letters = self.taxa * self.size.sites
        seconds = _ALIGNING_SECONDS * letters * self.size.sites
        return Need(seconds, BASE_MEMORY + _ALIGNING_BYTES * letters, threaded=True)

    def check_need(self) -> Need:
        need = costs.check(self.size, self.choice.matrix, self.settings)
        return need.times(1 / (self.distance_work().parts or 1))

    def fit_work(self, method: str = "best") -> "Work":
        """A method's roots, or the search's chains, are the pieces."""
        settings, pieces = self.settings, 0
        if method == "best" and not self.choice.search:
            return Work(costs.page(self.size, self.choice.matrix, settings), 0)
        if method == "best":
            pieces = int(RESTARTS * WORK[settings.effort])
        elif "roots" in METHODS[method].reads and self.fitting(method)["shape"] == "tree":
            pieces = settings.roots or self.taxa
        need = costs.method(METHODS[method], self.size, self.choice.matrix, settings)
        return self._work(need, pieces)

    def fit_need(self, method: str = "best") -> Need:
        polish = costs.POLISH[self.choice.methods.get(method, "none")]
        return self.fit_work(method).rest.then(costs.need(polish, self.taxa))

    def bootstrap_work(self) -> "Work":
        """It is a job of its own even if whole, so that a new root does not repeat it."""
        plan = self.choice.phylogeny
        need = costs.replicate(plan.method, self.size, self.settings).times(plan.replicates)
        return Work(need, self._work(need, plan.replicates).parts or min(plan.replicates, 1))

    def _work(self, need: Need, pieces: int) -> "Work":
        parts = math.ceil(need.seconds / (60 * self.settings.job_minutes))
        parts = min(parts, pieces, self.settings.most_parts)
        return Work(need, parts if parts > 1 else 0)


@dataclass(frozen=True)
class Work:
    """A step's need, and the jobs that it is shared among: 0 if it stays whole."""

    need: Need
    parts: int

    @property
    def rest(self) -> Need:
        """What is left for the job that joins the shares."""
        return self.need.times(not self.parts)

    def files(self, pattern: str) -> list[str]:
        return [pattern.format(part) for part in range(1, self.parts + 1)]
