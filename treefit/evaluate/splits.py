"""Numbers that identify clades and splits across trees whose leaves are numbered alike.

A clade's key is the sum of fixed random 64-bit numbers, one a leaf, so all keys of a tree take
O(n). Two given clades share a key with a chance of 2^-64.
"""

import numpy as np
from numpy.typing import NDArray

from treefit.model.arrays import Ints
from treefit.model.tree import Tree

Keys = NDArray[np.uint64]


def leaf_keys(taxa: int) -> Keys:
    """A key for each leaf."""
    return np.random.PCG64(0).random_raw(taxa)


def clade_keys(tree: Tree, leaves: Keys | None = None) -> Keys:
    """A key for the leaves under each node. The leaves' own keys may be given."""
    return tree.layout.sums(leaf_keys(tree.taxa) if leaves is None else leaves)


def split_keys(tree: Tree, leaves: Keys | None = None) -> Keys:
    """A key for the split at the branch above each node, the same from either side."""
    keys = clade_keys(tree, leaves)
    return np.asarray(np.minimum(keys, keys[-1] - keys))


def smaller_side(tree: Tree) -> Ints:
    """The leaves on the smaller side of the branch above each node."""
    size = tree.layout.stop - tree.layout.start
    return np.asarray(np.minimum(size, tree.taxa - size))


def inner_branches(tree: Tree) -> Ints:
    """One node for each split with two or more leaves on both sides."""
    _, nodes = np.unique(split_keys(tree), return_index=True)
    return np.sort(nodes[smaller_side(tree)[nodes] > 1])
