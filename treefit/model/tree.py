"""A tree as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from treefit.model import newick, traversal
from treefit.model.arrays import ROUNDING, Bools, Floats, Ints
from treefit.runtime.errors import InputError

#: How unevenly deep an ultrametric's leaves can be once its lengths are cut to six digits.
WRITTEN = 1e-5


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes 0..n-1 are the leaves, a parent's number is above its children's, the root is last.

    `length[v]` and `support[v]` (a percentage, or NaN) belong to the branch above v. The root's
    parent is -1. A tree read without lengths has NaN for them. Children are written and drawn in
    the order of their lowest leaves.
    """

    names: tuple[str, ...]
    parent: Ints
    length: Floats
    rooted: bool = False
    support: Floats | None = None

    @classmethod
    def from_parents(
        cls,
        names: Sequence[str],
        parent: Ints,
        length: Floats,
        rooted: bool = False,
        support: Floats | None = None,
    ) -> "Tree":
        """Build from inner nodes numbered in any order. Those above no leaf are dropped."""
        parent = np.asarray(parent, dtype=np.int64)
        order = traversal.children_first(parent, len(names))
        number = np.full(len(parent) + 1, -1)
        number[order] = np.arange(len(order))
        lengths = np.asarray(length, dtype=np.float64)[order]
        lengths[-1] = 0
        kept = None if support is None else support[order]
        return cls(tuple(names), number[parent[order]], lengths, rooted, kept)

    @classmethod
    def from_heights(cls, names: Sequence[str], parent: Ints, distance: Floats) -> "Tree":
        """An ultrametric in which leaves that meet at node v are `distance[v]` apart."""
        return cls.from_parents(names, parent, (distance[parent] - distance) / 2, rooted=True)

    @classmethod
    def from_linkage(cls, linkage: Floats, names: Sequence[str] | None = None) -> "Tree":
        """The ultrametric whose path lengths are a SciPy linkage's cophenetic distances."""
        taxa = len(linkage) + 1
        parent = np.full(2 * taxa - 1, -1)
        parent[linkage[:, :2].astype(np.int64)] = np.arange(taxa, len(parent))[:, None]
        names = [str(leaf) for leaf in range(taxa)] if names is None else names
        return cls.from_heights(names, parent, np.concatenate([np.zeros(taxa), linkage[:, 2]]))

    @classmethod
    def from_dendropy(cls, tree: Any) -> "Tree":
        """Convert a DendroPy tree. Inner labels that are numbers become support."""
        leaves = list(tree.leaf_node_iter())
        nodes = leaves + list(tree.preorder_internal_node_iter())
        number = {node: index for index, node in enumerate(nodes)}
        parent = np.array([number.get(node.parent_node, -1) for node in nodes])
        length = np.array([node.edge.length for node in nodes], dtype=np.float64)
        names = [leaf.taxon.label for leaf in leaves]
        labels = (str(node.label) for node in nodes[len(leaves) :])
        values = [
            float(text) if text.replace(".", "", 1).isdecimal() else np.nan for text in labels
        ]
        support = np.r_[np.full(len(leaves), np.nan), values]
        kept = None if np.isnan(support).all() else support
        return cls.from_parents(names, parent, length, bool(tree.is_rooted), kept)

    @property
    def taxa(self) -> int:
        return len(self.names)

    @property
    def nodes(self) -> int:
        return len(self.parent)

    @cached_property
    def layout(self) -> traversal.Layout:
        """The leaves from left to right, and the run of them that is under each node."""
        return traversal.Layout(*traversal.lay_out(self.parent, self.taxa))

    @cached_property
    def depth(self) -> Floats:
        """Each node's distance from the root."""
        return traversal.depths(self.parent, self.length)

    def is_level(self, tolerance: float = ROUNDING) -> bool:
        """Whether every leaf is equally deep, to this share of the depth."""
        depth = self.depth[: self.taxa]
        return bool(np.ptp(depth) <= tolerance * depth.max())

    def path_lengths(self, rows: Ints | None = None) -> Floats:
        """Path lengths from the given leaves (all by default) to every leaf, O(1) for each."""
        rows = np.arange(self.taxa) if rows is None else rows
        order, start, _, junction = self.layout
        return traversal.path_lengths(rows, order, start, self.depth, self.depth[junction])

    def between(self, first: Ints, second: Ints) -> Floats:
        """The path length of each listed pair of leaves."""
        meeting = traversal.common_ancestors(self.parent, first, second)
        return (self.depth[first] - self.depth[meeting]) + (
            self.depth[second] - self.depth[meeting]
        )

    def contracted(self, gone: Bools) -> "Tree":
        """Remove the marked inner nodes. Their children hang from above, at the same depth."""
        parent, length, support = traversal.contract(self.parent, self.length, self._support, gone)
        return self._rebuilt(self.names, parent, length, support)

    def rerooted(self, node: int) -> "Tree":
        """The same branches, hung from an inner node. Support stays on its split."""
        arrays = traversal.reroot(self.parent, self.length, self._support, node)
        return self._rebuilt(self.names, *arrays)._without_unary_nodes()

    def restricted(self, names: Sequence[str]) -> "Tree":
        """The subtree that joins these leaves, numbered in the order given."""
        leaf = {name: index for index, name in enumerate(self.names)}
        kept = np.concatenate([[leaf[name] for name in names], np.arange(self.taxa, self.nodes)])
        kept = kept.astype(np.int64)
        parent = np.where(self.parent[kept] < 0, -1, self.parent[kept] - self.taxa + len(names))
        tree = self._rebuilt(names, parent, self.length[kept], self._support[kept])
        return tree._without_unary_nodes()

    def tidy(self) -> "Tree":
        """The form in which trees are written and compared.

        Inner branches of length 0, to rounding, become multifurcations, and an unrooted tree
        hangs from the neighbour of its first leaf.
        """
        tree = self._without_unary_nodes()
        if not tree.rooted and tree.taxa > 2:
            tree = tree.rerooted(int(tree.parent[0]))
        zero = np.abs(tree.length) <= ROUNDING * np.abs(tree.depth).max()
        tree = replace(tree, length=np.where(zero, 0.0, tree.length))
        zero[: tree.taxa] = zero[-1] = False
        return tree.contracted(zero)

    def newick(self) -> str:
        """Newick text that reads back to the same names and lengths."""
        return newick.write(self.names, self.parent, self.length, self._support, self.layout)

    def to_dendropy(self, namespace: Any = None) -> Any:
        """Convert to a DendroPy tree, taking taxa from a case-sensitive namespace if given."""
        import dendropy

        if namespace is None:
            namespace = dendropy.TaxonNamespace(self.names, is_case_sensitive=True)
        taxa = {taxon.label: taxon for taxon in namespace}
        nodes = [dendropy.Node(taxon=taxa[name]) for name in self.names]
        nodes += [dendropy.Node(label=newick.label(v) or None) for v in self._support[self.taxa :]]
        for node in np.argsort(self.layout.start[:-1], kind="stable").tolist():
            nodes[self.parent[node]].add_child(nodes[node])
            if not np.isnan(self.length[node]):
                nodes[node].edge.length = float(self.length[node])
        return dendropy.Tree(seed_node=nodes[-1], taxon_namespace=namespace, is_rooted=self.rooted)

    def to_linkage(self) -> Floats:
        """An ultrametric as a SciPy linkage array, whose heights are the path lengths."""
        if not self.is_level(WRITTEN):
            raise InputError("only an ultrametric has a linkage array")
        height = self.depth[: self.taxa].max() - self.depth
        order, _, _, junction = self.layout
        gaps = np.lexsort((junction, height[junction]))
        return traversal.link_neighbours(order, gaps, 2 * height[junction])

    @property
    def _support(self) -> Floats:
        return np.full(self.nodes, np.nan) if self.support is None else self.support

    def _rebuilt(
        self, names: Sequence[str], parent: Ints, length: Floats, support: Floats
    ) -> "Tree":
        kept = None if self.support is None else support
        return Tree.from_parents(names, parent, length, self.rooted, kept)

    def _without_unary_nodes(self) -> "Tree":
        unary = np.bincount(self.parent[:-1], minlength=self.nodes) == 1
        return self.contracted(unary) if unary.any() and self.taxa > 1 else self
