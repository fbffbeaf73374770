"""The estimate of history: a tree by the method that suits the data, with support and a root."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from treefit.api.choice import plan_phylogeny
from treefit.api.data import as_dataset
from treefit.api.dating import dates_of, root_by_dates, sites_of
from treefit.api.finishing import (
    check_finishing,
    is_plain_tree,
    rooting_of,
    supported,
    tally,
    without_needless,
)
from treefit.api.fitting import fit
from treefit.api.problems import Constraints
from treefit.api.request import Request, requested
from treefit.evaluate.rooting import Rooting
from treefit.evaluate.splits import split_keys
from treefit.evaluate.support import Tally
from treefit.formats.sizes import Size
from treefit.methods.likelihood import log_likelihoods, obstacle
from treefit.methods.result import Result
from treefit.model.dataset import Dataset
from treefit.model.settings import Settings
from treefit.model.tree import Tree
from treefit.runtime.errors import UnsuitedError
from treefit.runtime.threads import using_threads

#: What a method says of its own tree that still holds once the tree has support and a root.
_KEPT_DETAILS = (
    *("log_likelihood", "support", "replicates"),
    *(
        "model",
        "gamma_shape",
        "exchange_rates",
        "frequencies",
        "likelihood_model",
        "length_factor",
        "parsimony_score",
    ),
)
_SUPPORT_WORDS = {
    "sh-alrt": "SH-aLRT support",
    "felsenstein": "bootstrap support",
    "transfer": "transfer bootstrap support",
    None: "no support",
}
_ROOT_WORDS = {
    "outgroup": "rooted on the outgroup",
    "dates": "rooted by the dates",
    "midpoint": "rooted at the midpoint",
    None: "",
}


@dataclass(frozen=True)
class Phylogeny:
    """A tree to publish. `details` says how it was made."""

    tree: Tree
    method: str
    details: dict[str, Any] = field(default_factory=dict)

    def summary(self) -> dict[str, Any]:
        """Everything but the tree, ready for JSON."""
        return {"method": self.method, "taxa": self.tree.taxa, **self.details}

    def verdict(self) -> str:
        """How it was made, in a sentence."""
        details, facts = self.details, [f"{self.method}: {self.tree.taxa:,} taxa"]
        if model := details.get("model"):
            shape = details.get("gamma_shape")
            facts.append(f"model {model}" + (f" with gamma shape {shape:.3g}" if shape else ""))
        if "parsimony_score" in details:
            facts.append(f"{details['parsimony_score']:,} changes")
        elif details.get("log_likelihood") is not None:
            facts.append(f"log likelihood {details['log_likelihood']:.2f}")
        facts += _SUPPORT_WORDS[details.get("support")], _ROOT_WORDS[details.get("root")]
        return ", ".join(filter(None, facts))


def estimate_phylogeny(data: Any, method: str | None = None, **choices: Any) -> Phylogeny:
    """Estimate the history of an alignment, a matrix or a file, as `treefit phylogeny` does.

    The other keywords are that command's flags.
    """
    settings = Settings(phylogeny=choices.pop("phylogeny", method), **choices)
    estimate = Estimate.of(as_dataset(data, settings), settings)
    return estimate.finished(estimate.fitted())


@dataclass(frozen=True)
class Estimate:
    """How a dataset's phylogeny is to be made. Its steps may be done by different jobs."""

    request: Request
    notes: tuple[str, ...]

    @classmethod
    def of(cls, dataset: Dataset, settings: Settings) -> "Estimate":
        size = Size(dataset.kind, dataset.taxa, 0)
        if dataset.sites:
            alignment = dataset.sites.selection.alignment
            size = size._replace(sites=alignment.sites, protein=alignment.alphabet == "protein")
        plan = plan_phylogeny(size, settings, {"likelihood": obstacle(dataset.sites)})
        settings = replace(
            settings,
            method=plan.method,
            shape=plan.shape,
            polish=plan.polish,
            bound=False,
            bootstrap=plan.replicates,
        )
        request = requested(dataset, settings, Constraints.read(settings, dataset.names))
        check_finishing(request, Rooting(settings.outgroup))
        if settings.dates and settings.metadata:  # A faulty table is refused before the search.
            dates_of(dataset.names, settings.metadata, settings.dates)
        return cls(request, plan.notes)

    def fitted(self) -> Result:
        """The method's tree."""
        found = fit(self.request)
        if found.interrupted:
            raise KeyboardInterrupt
        return self.adopted(Result(found.tree, found.details))

    def adopted(self, fitted: Result) -> Result:
        """A method's tree, less the branches that no change needs.

        Unless a method was named, counted differences are placed on it by parsimony.
        """
        request, settings = self.request, self.request.settings
        sites, tree = request.dataset.sites, without_needless(fitted.tree, request)
        data = sites.selection.alignment if sites else request.dataset.profiles
        counted = sites.model == "snps" if sites else settings.model in (None, "auto", "snps")
        if not (data and counted and is_plain_tree(request)) or settings.phylogeny:
            return replace(fitted, tree=tree)
        from treefit.evaluate.parsimony import parsimony_tree

        with using_threads(settings.threads):
            placed = parsimony_tree(
                tree, data, settings, sites.selection.columns if sites else None
            )
        details = fitted.details | {"parsimony_score": int(placed.length.sum())}
        if "log_likelihood" in details and {*split_keys(placed)} != {*split_keys(tree)}:
            (details["log_likelihood"],) = log_likelihoods(sites, [placed])
        return Result(placed, details)

    def finished(self, fitted: Result, tallies: Sequence[Tally] = ()) -> Phylogeny:
        """With support and a root. `tallies` hold the replicates, if those are done already."""
        request, settings = self.request, self.request.settings
        if settings.bootstrap and not tallies:
            tallies = [tally(fitted.tree, request)]
        tree, support = supported(fitted.tree, tallies)
        tree, root, notes = self._rooted(tree)
        details = {
            "unit": request.dataset.unit,
            "sites": sites_of(request.dataset),
            "shape": request.shape,
            "polish": request.polish,
            "seed": settings.seed,
            "log_likelihood": None,
            "support": None,
            "replicates": 0,
            "model_table": request.dataset.sites.model_table if request.dataset.sites else [],
            **request.dataset.summary(),
            **{key: fitted.details[key] for key in _KEPT_DETAILS if key in fitted.details},
            **support,
            **({"replicates": settings.bootstrap} if settings.bootstrap else {}),
            "root": root,
            "outgroup": list(settings.outgroup),
            "midpoint": root == "midpoint",
            "rooted": tree.rooted,
            "notes": [*self.notes, *notes],
        }
        return Phylogeny(tree, request.method.name, details)

    def _rooted(self, tree: Tree) -> tuple[Tree, str | None, list[str]]:
        """The tree, what gave it its root, and any note on that."""
        settings, notes = self.request.settings, []
        rooting = rooting_of(settings, tree)
        if settings.dates and rooting.midpoint and not settings.midpoint:
            try:
                tree = root_by_dates(tree, sites_of(self.request.dataset), settings)
            except UnsuitedError as reason:
                notes.append(f"The root is at the midpoint, since {reason}.")
            else:
                return replace(rooting, midpoint=False).apply(tree), "dates", notes
        root = "outgroup" if rooting.outgroup else "midpoint" if rooting.midpoint else None
        return rooting.apply(tree), root, notes
