"""Distances between trees, through DendroPy."""

import logging
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from hashlib import blake2b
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
_BYTES_PER_TAXON_SQUARED = 0.55


def compare_trees(trees: Mapping[str, Tree]) -> list[dict[str, Any]]:
    """A row of `COLUMNS` for each pair of trees, compared on the taxa that the pair shares.

    Trees count as unrooted, except in `rooted_rf`, and a branch of length 0 is no split. A measure
    that needs lengths or roots which a tree lacks is None. DendroPy holds each split as n bits, so
    a tree takes O(n^2 / 64) time and words, and a pair then O(n).
    """

    @cache
    def encoded(label: str, names: frozenset[str]) -> _Splits:
        return _Splits(replace(trees[label], names=spelling[label]).restricted(sorted(names)))

    spelling = _common_spelling(trees)
    taxa = {label: frozenset(names) for label, names in spelling.items()}
    rows, warned = [], set()
    for a, b in combinations(trees, 2):
        shared, dropped = taxa[a] & taxa[b], taxa[a] ^ taxa[b]
        if len(shared) < 2:
            raise InputError(
                f"{a} and {b} share {'one taxon' if shared else 'no taxa'}: the first has "
                f"{listing(spelling[a], 3)}, the second {listing(spelling[b], 3)}"
            )
        if dropped and dropped not in warned:
            warned.add(dropped)
            log.warning(f"{a} and {b}: dropped {listing(sorted(dropped))}, found in only one")
        measures = encoded(a, shared).against(encoded(b, shared))
        rows.append({"a": a, "b": b, **measures, "taxa": len(shared), "dropped": len(dropped)})
    return rows


def _common_spelling(trees: Mapping[str, Tree]) -> dict[str, tuple[str, ...]]:
    """Each tree's names, spelt as in the first tree that has them."""
    known: dict[str, None] = {}
    spelling = {}
    for label, tree in trees.items():
        spelling[label] = respell(tree.names, list(known))
        known.update(dict.fromkeys(spelling[label]))
    return spelling


class _Splits:
    """A tree's splits, as DendroPy encodes them, with their lengths.

    `dendropy.calculate.treecompare` gives the same measures, but takes seconds for each pair of
    large trees, because Python's hashes of its bit masks collide. Digests of them do not.
    """

    def __init__(self, tree: Tree) -> None:
        work = f"comparing trees of {tree.taxa:,} taxa"
        require_memory(_BYTES_PER_TAXON_SQUARED * tree.taxa**2, work, "compare them on fewer taxa")
        self.clades = clade_keys(tree.tidy()) if tree.rooted else None
        tree = replace(tree, rooted=False).tidy()
        self.inner = tree.nodes - tree.taxa - 1
        converted = tree.to_dendropy()
        converted.encode_bipartitions()
        self.lengths: dict[bytes, float] = {}
        for node in converted.preorder_node_iter(lambda node: node.parent_node):
            mask = node.edge.bipartition.split_bitmask.to_bytes(tree.taxa // 8 + 1)
            length = math.nan if node.edge.length is None else node.edge.length
            # The two branches of a tree with two leaves are one split.
            split = blake2b(mask, digest_size=16).digest()
            self.lengths[split] = self.lengths.get(split, 0) + length

    def against(self, other: "_Splits") -> dict[str, float | None]:
        ours, theirs = self.lengths, other.lengths
        rf = len(ours.keys() ^ theirs.keys())
        changes = [abs(ours.get(split, 0) - theirs.get(split, 0)) for split in ours | theirs]
        weighted, score = math.fsum(changes), math.hypot(*sorted(changes))
        rooted = None
        if self.clades is not None and other.clades is not None:
            rooted = len(np.setxor1d(self.clades, other.clades))
        return {
            "rf": rf,
            "normalized_rf": rf / max(1, self.inner + other.inner),
            "weighted_rf": None if math.isnan(weighted) else weighted,
            "branch_score": None if math.isnan(weighted) else score,
            "rooted_rf": rooted,
        }
