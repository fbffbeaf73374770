"""Majority rule, through DendroPy."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treefit.model.tree import Tree


def majority_tree(trees: Sequence[Tree], rooted: bool) -> Tree:
    """The splits, or if rooted the clades, that over half of the trees have.

    The trees share their taxa. A branch gets its share of them as support, and the mean of its
    lengths in those that have it. A branch of length 0 is no split.
    """
    import dendropy

    names = sorted(trees[0].names)
    if len(names) == 2:  # DendroPy would count the one branch twice.
        half = np.mean([tree.length.sum() for tree in trees]) / 2
        return Tree(tuple(names), np.array([2, 2, -1]), np.array([half, half, 0]), rooted)
    namespace = dendropy.TaxonNamespace(names, is_case_sensitive=True)
    array = dendropy.TreeArray(taxon_namespace=namespace, is_rooted_trees=rooted)
    for tree in trees:
        array.add_tree(replace(tree, rooted=rooted, support=None).tidy().to_dendropy(namespace))
    measured = all(np.isfinite(tree.length).all() for tree in trees)
    # DendroPy keeps the splits at its threshold too, so that is set just above a half.
    found = array.consensus_tree(
        min_freq=0.5 + 0.25 / len(trees), set_edge_lengths="mean-length" if measured else None
    )
    tree = Tree.from_dendropy(found)
    # Support rides through the conversion in the place of the lengths.
    for node in found:
        node.edge.length = None if node.is_leaf() else 100 * node.support
    support = Tree.from_dendropy(found).length
    support[-1] = np.nan
    return replace(tree, rooted=rooted, support=support).restricted(names).tidy()
