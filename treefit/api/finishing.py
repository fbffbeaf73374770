"""Give a fitted tree its support, its root and the order of its leaves."""

from dataclasses import dataclass, field
from typing import Any

from treefit.api.support import Build, bootstrap, require_sites
from treefit.evaluate.rooting import Rooting
from treefit.evaluate.support import with_support
from treefit.model.source import DistanceSource
from treefit.model.tree import Tree
from treefit.runtime.errors import InputError


@dataclass(frozen=True)
class Finishing:
    """The defaults change nothing."""

    bootstrap: int = 0
    transfer: bool = False
    rooting: Rooting = field(default_factory=Rooting)


def check_finishing(finishing: Finishing, source: DistanceSource, shape: str | None) -> None:
    """Refuse what cannot be done, before time is spent on the fit."""
    rooting = finishing.rooting
    rooting.check(source.names)
    if shape == "ultrametric" and (rooting.outgroup or rooting.midpoint):
        raise InputError(
            "an ultrametric has its own root: leave out --outgroup and --midpoint, or fit a tree"
        )
    if finishing.bootstrap:
        require_sites(source)
    elif finishing.transfer:
        raise InputError("--transfer needs replicates: add --bootstrap N")


def finish_tree(
    tree: Tree, finishing: Finishing, source: DistanceSource, build: Build, seed: int = 0
) -> tuple[Tree, dict[str, Any]]:
    """The finished tree, with the same path lengths, and entries for the summary."""
    entries: dict[str, Any] = {}
    if finishing.bootstrap:
        replicates = range(finishing.bootstrap)
        tally = bootstrap(tree, source, build, replicates, seed, finishing.transfer)
        tree = with_support(tree, [tally])
        entries["bootstrap"] = finishing.bootstrap
        entries["support"] = "transfer" if finishing.transfer else "felsenstein"
    rooting = finishing.rooting
    if rooting.outgroup or rooting.midpoint:
        entries["root"] = list(rooting.outgroup) or "midpoint"
    return rooting.apply(tree), entries
