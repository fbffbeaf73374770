"""Distances between trees, through DendroPy."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from treefit.evaluate.splits import clade_keys
from treefit.model.names import listing, respell
from treefit.model.tree import Tree
from treefit.runtime.errors import InputError
from treefit.runtime.memory import require_memory

log = logging.getLogger(__name__)

COLUMNS = (
    "a",
    "b",
    "rf",
    "normalized_rf",
    "weighted_rf",
    "branch_score",
    "rooted_rf",
    "taxa",
    "dropped",
)


def on_shared_taxa(first: Tree, second: Tree) -> tuple[Tree, Tree, list[str]]:
    """Both trees on the taxa that they share, spelt as in the first, and the other taxa."""
    second = replace(second, names=respell(second.names, first.names))
    ours, theirs = set(first.names), set(second.names)
    shared = sorted(ours & theirs)
    if len(shared) < 2:
        raise InputError(
            f"the trees share {'one taxon' if shared else 'no taxa'}: one has "
            f"{listing(first.names, 3)}, the other {listing(second.names, 3)}"
        )
    return first.restricted(shared), second.restricted(shared), sorted(ours ^ theirs)


def compare_trees(trees: Mapping[str, Tree]) -> list[dict[str, Any]]:
    """A row of `COLUMNS` for each pair of trees, compared on the taxa that the pair shares.

    Trees count as unrooted, except in `rooted_rf`, and a branch of length 0 is no split. A measure
    that needs lengths or roots which a tree lacks is None. DendroPy holds each split as n bits, so
    a tree takes O(n^2 / 64) time and words.
    """
    # Each tree is encoded once for a set of taxa, however many pairs it is in.
    namespaces: dict[tuple[str, ...], Any] = {}
    encoded: dict[tuple[str, tuple[str, ...]], _Encoded] = {}
    rows, warned = [], set()
    for a, b in combinations(trees, 2):
        try:
            first, second, dropped = on_shared_taxa(trees[a], trees[b])
        except InputError as error:
            raise InputError(f"{a} and {b}: {error}") from error
        if dropped and tuple(dropped) not in warned:
            warned.add(tuple(dropped))
            log.warning(f"{a} and {b}: dropped {listing(dropped)}, found in only one of them")
        names = first.names
        require_memory(
            len(trees) * len(names) ** 2 * 0.7,
            f"comparing {len(trees)} trees of {len(names):,} taxa",
            "compare fewer or smaller trees",
        )
        for label, tree in (a, first), (b, second):
            if (label, names) not in encoded:
                encoded[label, names] = _Encoded(tree, namespaces.get(names))
                namespaces[names] = encoded[label, names].tree.taxon_namespace
        measures = encoded[a, names].against(encoded[b, names])
        rows.append({"a": a, "b": b, **measures, "taxa": len(names), "dropped": len(dropped)})
    return rows


class _Encoded:
    """A tree with its splits worked out."""

    def __init__(self, tree: Tree, namespace: Any) -> None:
        self.clades = clade_keys(tree.tidy()) if tree.rooted else None
        unrooted = replace(tree, rooted=False).tidy()
        self.splits = unrooted.nodes - unrooted.taxa - 1
        self.has_lengths = not np.isnan(unrooted.length).any()
        self.tree = unrooted.to_dendropy(namespace)
        self.tree.encode_bipartitions()

    def against(self, other: "_Encoded") -> dict[str, float | None]:
        from dendropy.calculate import treecompare

        pair = self.tree, other.tree
        rf = treecompare.symmetric_difference(*pair, is_bipartitions_updated=True)
        weighted = score = rooted = None
        if self.has_lengths and other.has_lengths:
            ready = {"is_bipartitions_updated": True}
            weighted = treecompare.weighted_robinson_foulds_distance(*pair, **ready)
            score = treecompare.euclidean_distance(*pair, **ready)
        if self.clades is not None and other.clades is not None:
            rooted = len(np.setxor1d(self.clades, other.clades))
        return {
            "rf": rf,
            "normalized_rf": rf / max(1, self.splits + other.splits),
            "weighted_rf": weighted,
            "branch_score": score,
            "rooted_rf": rooted,
        }
