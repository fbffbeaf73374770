"""The bootstrap over an alignment's sites or a profile's loci."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from treefit.api.costs import MOST_TAXA_SIDE_BY_SIDE
from treefit.evaluate.support import Tally
from treefit.model.dataset import as_matrix
from treefit.model.source import DistanceSource
from treefit.model.tree import Tree
from treefit.runtime.errors import InputError
from treefit.runtime.progress import Progress
from treefit.runtime.stopping import stoppable
from treefit.runtime.threads import map_threads, thread_count

log = logging.getLogger(__name__)

Build = Callable[[DistanceSource], Tree]


def bootstrap(
    tree: Tree,
    source: DistanceSource,
    build: Build,
    replicates: range,
    seed: int = 0,
    transfer: bool = False,
) -> Tally:
    """Tally the tree's splits in the numbered replicates, each of which `build` makes a tree of.

    Replicate k depends only on the seed and k (Felsenstein 1985, "Confidence limits on
    phylogenies: an approach using the bootstrap"). One whose sites leave some taxa with no defined
    distance to the others has no tree, and so supports nothing.
    """
    if not hasattr(source, "resampled"):
        raise InputError("the bootstrap resamples sites, so it needs an alignment as input")
    total = Tally(0, np.zeros(tree.nodes, np.int64), transfer)

    def tally(number: int) -> Tally | None:
        replicate = source.resampled(np.random.default_rng([seed, number]))
        try:
            return Tally.of(tree, build(replicate), transfer)
        except InputError:
            if np.isfinite(as_matrix(replicate).values).all():
                raise
            return None

    each = map_threads if tree.taxa <= MOST_TAXA_SIDE_BY_SIDE else map
    with Progress("bootstrap", len(replicates)) as progress, stoppable(None) as stop:
        for start in range(0, len(replicates), step := 2 * thread_count()):
            with _silence():
                batch = list(each(tally, replicates[start : start + step]))
            if stop.requested():  # Replicates that were cut short would pass for finished ones.
                raise KeyboardInterrupt
            total = sum(filter(None, batch), total)
            progress.advance(len(batch))
    if treeless := len(replicates) - total.replicates:
        log.warning(
            f"{treeless} of {len(replicates)} replicates had too many undefined pairs for a tree, "
            "and count as supporting no branch"
        )
    return Tally(len(replicates), total.points, transfer)


@contextmanager
def _silence() -> Iterator[None]:
    """The fit of the real data has already said what each replicate would repeat."""
    package = logging.getLogger("treefit")
    level = package.level
    package.setLevel(logging.ERROR)
    try:
        yield
    finally:
        package.setLevel(level)
