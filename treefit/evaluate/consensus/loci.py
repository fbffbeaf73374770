"""Input trees that may lack taxa, and how their branches answer to those of a tree on all taxa."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treefit.evaluate.splits import Keys, leaf_keys, split_keys
from treefit.model.arrays import Floats, Ints
from treefit.model.tree import Tree


@dataclass(frozen=True, eq=False)
class Locus:
    """An unrooted input. Its k-th leaf is leaf `leaves[k]` of all `taxa`, in rising order."""

    tree: Tree
    leaves: Ints
    taxa: int
    weight: float

    @classmethod
    def each(cls, trees: Sequence[Tree], names: Sequence[str]) -> list["Locus"]:
        number = {name: index for index, name in enumerate(names)}
        loci = []
        for tree in trees:
            own = sorted(tree.names, key=number.__getitem__)
            unrooted = replace(tree.bare(), rooted=False).restricted(own).tidy()
            loci.append(cls(unrooted, np.array([number[n] for n in own]), len(names), tree.weight))
        return loci

    @cached_property
    def keys(self) -> Keys:
        """The split of each of its own branches."""
        return split_keys(self.tree, leaf_keys(self.taxa)[self.leaves])[:-1]

    def keys_of(self, whole: Tree) -> Keys:
        """Each split of the whole tree, cut down to this locus's taxa. 0 if a side is empty."""
        return split_keys(whole, leaf_keys(self.taxa) * self._present.astype(np.uint64))

    def counts_under(self, whole: Tree) -> Ints:
        """How many of this locus's taxa are under each node of the whole tree."""
        return whole.layout.sums(self._present)

    def branch_counts(self, whole: Tree | None = None) -> Floats:
        """The branches between each pair of its taxa, in this tree or in the whole one cut down."""
        tree = self.tree
        if whole is not None:
            tree = replace(whole, length=np.ones(whole.nodes)).restricted(tree.names).tidy()
        return replace(tree, length=np.ones(tree.nodes)).path_lengths()

    @property
    def _present(self) -> Ints:
        return np.bincount(self.leaves, minlength=self.taxa)
