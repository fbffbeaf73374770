"""What the report is told about a sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from treefit.model.source import DistanceSource
from treefit.model.tree import Tree

#: Column, then taxon, then value.
Metadata = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Candidate:
    """One method's tree, raw or polished, or the reason why there is none."""

    method: str
    polish: str = "none"
    shape: str = "tree"
    tree: Tree | None = None
    error: float | None = None
    #: The bound for this shape, under the sample's norm and weights.
    lower_bound: float | None = None
    gap: float | None = None
    seconds: float | None = None
    skipped: str | None = None

    @property
    def label(self) -> str:
        """The name of its tree in figures and comparisons, as in its file's name."""
        plain = self.polish == "none" or self.method == "best"
        return self.method if plain else f"{self.method}.polished"


@dataclass(frozen=True)
class Sample:
    """All but the name may be left out. The report shows what there is."""

    name: str
    #: Why the sample has no results.
    failure: str | None = None
    #: The samples that this one combines, if it is a group.
    members: Sequence[str] = ()
    #: A matrix, a packed alignment or points.
    source: DistanceSource | None = None
    #: The substitution model, if distances came from an alignment.
    model: str | None = None
    #: What `treefit check` found.
    checks: Mapping[str, Any] = field(default_factory=dict)

    #: The estimate of history, with its support and root, and the method that made it.
    phylogeny: Tree | None = None
    phylogeny_method: str = "robust"
    replicates: int = 0
    transfer: bool = False
    outgroup: Sequence[str] = ()
    midpoint: bool = False

    #: Every method's tree, `best` included. The lowest error is the best fit.
    candidates: Sequence[Candidate] = ()
    norm: float = 1.0
    #: The user's weights, in words.
    weights: str | None = None
    #: Whether the candidates and the bound are held to the user's limits.
    limited: bool = False
    reference: Tree | None = None
    #: Rows from `compare_trees`, which calls the reference "reference". None computes them.
    comparison: Sequence[Mapping[str, Any]] | None = None

    metadata: Metadata = field(default_factory=dict)
    #: The column that colours the leaves. By default the first with few enough values.
    color_by: str | None = None
    #: Settings to state in the methods section, such as the seed and the effort.
    settings: Mapping[str, Any] = field(default_factory=dict)
    #: Sentences for the reader, such as why there is no support or no bound.
    notes: Sequence[str] = ()
