"""Give a fitted tree its support, its root and the order of its leaves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treefit.api.fitting import rebuilder
from treefit.api.request import Request
from treefit.evaluate.rooting import Rooting
from treefit.evaluate.support import Tally, with_support
from treefit.inputs.registry import KINDS
from treefit.model.settings import Settings
from treefit.model.tree import Tree
from treefit.runtime.errors import InputError
from treefit.runtime.threads import using_threads


def rooting_of(settings: Settings, phylogeny: Tree | None = None) -> Rooting:
    """What the settings ask for. A phylogeny is rooted and ladderised unless they say not."""
    if phylogeny is None:
        return Rooting(settings.outgroup, bool(settings.midpoint), bool(settings.ladderize))
    midpoint = settings.midpoint is not False and not (settings.outgroup or phylogeny.rooted)
    return Rooting(settings.outgroup, midpoint, settings.ladderize is not False)


def check_finishing(request: Request, rooting: Rooting) -> None:
    """Refuse what cannot be done, before time is spent on the fit."""
    settings = request.settings
    rooting.check(request.dataset.names)
    if request.shape == "ultrametric" and (rooting.outgroup or rooting.midpoint):
        raise InputError(
            "an ultrametric has its own root: leave out --outgroup and --midpoint, or fit a tree"
        )
    if settings.bootstrap and not KINDS[request.dataset.kind].resamples:
        raise InputError("the bootstrap resamples sites, so it needs an alignment as input")


def is_plain_tree(request: Request) -> bool:
    """Whether the tree may be changed after its fit, unlike an ultrametric or a constrained one."""
    return request.shape == "tree" and not request.settings.changed("weights", "limits")


def without_needless(tree: Tree, request: Request, replicate: Any = None) -> Tree:
    """A tree of distances without the branches that no change at any site needs."""
    sites = request.dataset.sites and (replicate or request.dataset.sites)
    if not (sites and is_plain_tree(request)) or request.method.needs == "sites":
        return tree
    from treefit.methods.likelihood import collapsed

    return collapsed(tree, sites)


def tally(tree: Tree, request: Request, share: tuple[int, int] = (0, 1)) -> Tally:
    """Count the tree's splits in a share of the replicates. Replicate k is the same in any."""
    from treefit.api.support import bootstrap

    settings, source = request.settings, request.dataset.source
    replicates = range(settings.bootstrap or 0)[share[0] :: share[1]]
    if not replicates:
        return Tally(0, np.zeros(tree.nodes, np.int64), settings.transfer)
    with using_threads(settings.threads):
        rebuild = rebuilder(request)

        def build(replicate: Any) -> Tree:
            return without_needless(rebuild(replicate), request, replicate)

        return bootstrap(tree, source, build, replicates, settings.seed, settings.transfer)


def supported(tree: Tree, tallies: Sequence[Tally]) -> tuple[Tree, dict[str, Any]]:
    """The tree with the support of these tallies, if any, and entries for the summary."""
    if not (replicates := sum(one.replicates for one in tallies)):
        return tree, {}
    measure = "transfer" if tallies[0].transfer else "felsenstein"
    return with_support(tree, tallies), {"bootstrap": replicates, "support": measure}
