"""Give a fitted tree its support, its root and the order of its leaves."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from treefit.api.fitting import rebuilder
from treefit.api.request import Request
from treefit.api.result import Fit
from treefit.evaluate.rooting import Rooting
from treefit.evaluate.support import Tally, with_support
from treefit.inputs.registry import KINDS
from treefit.model.settings import Settings
from treefit.model.tree import Tree
from treefit.runtime.errors import InputError
from treefit.runtime.stopping import stoppable
from treefit.runtime.threads import using_threads

log = logging.getLogger(__name__)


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


def check_fit(request: Request) -> None:
    """The same for a fit, which has support and a root only if they are asked for."""
    if request.settings.transfer and not request.settings.bootstrap:
        raise InputError("--transfer needs replicates: add --bootstrap N")
    check_finishing(request, rooting_of(request.settings))


def finished(found: Fit, request: Request) -> Fit:
    """With its support and root. A fit or a bootstrap that is stopped early gives no support."""
    settings, tallies = request.settings, []
    if not settings.changed("support", "rooting"):
        return found
    if settings.bootstrap and not found.interrupted:
        with stoppable(settings.time_limit and settings.time_limit - found.seconds) as stop:
            try:
                tallies.append(tally(found.tree, request))
            except KeyboardInterrupt:
                log.warning("the bootstrap was stopped, so the tree has no support")
                found = replace(found, stopped=stop.cause or "interrupt")
    tree, entries = supported(found.tree, tallies)
    rooting = rooting_of(settings)
    if rooting.outgroup or rooting.midpoint:
        entries["root"] = list(rooting.outgroup) or "midpoint"
    return replace(found, tree=rooting.apply(tree), details=found.details | entries)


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
