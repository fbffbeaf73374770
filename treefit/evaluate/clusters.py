"""Nested flat clusters at given distances.

A pair is on the wrong side of a threshold if it is that close and in two clusters, or farther
and in one. Making the fewest such mistakes is the M-level problem of Ailon and Charikar,
"Fitting tree metrics", section 2.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treefit.levels.program import Hierarchy, LevelProgram
from treefit.levels.search import search_hierarchy
from treefit.methods.pivot import Ranks, pivot
from treefit.methods.spanning import Edges, minimum_spanning_tree
from treefit.model.arrays import ROUNDING, Floats, Ints, row_blocks
from treefit.model.settings import Settings
from treefit.model.source import DistanceSource
from treefit.runtime.errors import InputError
from treefit.runtime.memory import require_memory
from treefit.runtime.progress import Progress
from treefit.runtime.threads import map_threads

MOST_THRESHOLDS = 100
#: The largest LP, as its distinct taxa and as its variables.
MOST_TAXA, MOST_VARIABLES = 1000, 5_000_000
#: By effort: runs of pivot, and rounds of the LP's solver.
_BUDGET = {"quick": (4, 15), "normal": (16, 60), "thorough": (64, 400)}
_UNKNOWN = np.iinfo(np.uint16).max


class Clustering(NamedTuple):
    """For each threshold: every taxon's cluster, numbered from 1 by size, and the wrong pairs."""

    labels: Ints
    wrong: Ints


@dataclass(frozen=True, eq=False)
class Clusters:
    """Two hierarchies. None has fewer wrong pairs than `lower_bound`, summed over thresholds."""

    names: tuple[str, ...]
    unit: str
    thresholds: tuple[float, ...]
    single: Clustering
    fitted: Clustering
    lower_bound: int
    notes: tuple[str, ...]

    def rows(self) -> list[dict[str, Any]]:
        """A row a taxon, with a column for each hierarchy and threshold."""
        columns: dict[str, Sequence[Any]] = {"taxon": self.names}
        for kind, clustering in ("single", self.single), ("fitted", self.fitted):
            for threshold, labels in zip(self.thresholds, clustering.labels.tolist(), strict=True):
                columns[f"{kind}_{threshold!r}".removesuffix(".0")] = labels
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def summary(self) -> dict[str, Any]:
        def counts(clustering: Clustering) -> dict[str, Any]:
            return {
                "wrong_pairs": int(clustering.wrong.sum()),
                "wrong_pairs_by_threshold": clustering.wrong.tolist(),
                "clusters_by_threshold": clustering.labels.max(axis=1).tolist(),
            }

        return {
            "taxa": len(self.names),
            "unit": self.unit,
            "thresholds": list(self.thresholds),
            "single_linkage": counts(self.single),
            "fitted": counts(self.fitted),
            "lower_bound": self.lower_bound,
            "notes": list(self.notes),
        }


@dataclass(frozen=True, eq=False)
class _Ranked:
    """A source of ranks: how many thresholds a pair is beyond. Saturated pairs are beyond all."""

    source: DistanceSource
    thresholds: Floats
    names: tuple[str, ...]
    unit: str = ""

    def block(self, rows: Ints, columns: Ints) -> Floats:
        distances = self.source.block(rows, columns)
        ranks = np.searchsorted(self.thresholds * (1 + ROUNDING), distances).astype(np.float64)
        ranks[np.isnan(distances)] = _UNKNOWN
        ranks[rows[:, None] == columns] = 0
        return ranks


class _Part(NamedTuple):
    """The answer for one single-linkage cluster of the highest threshold."""

    single_wrong: Ints
    labels: Ints
    wrong: Ints
    bound: int
    bounded: bool = True


def find_clusters(
    source: DistanceSource, thresholds: Sequence[float], settings: Settings
) -> Clusters:
    """Cluster by single linkage and by the fewest wrong pairs. An unknown pair counts for neither.

    Splitting a hierarchy along single linkage only rights wrong pairs, so each of the highest
    threshold's clusters is a problem of its own. Finding them takes O(n^2) time and O(n) memory.
    """
    cuts = np.unique(np.asarray(thresholds, dtype=np.float64)) + 0.0
    if not (0 < len(cuts) <= MOST_THRESHOLDS and np.isfinite(cuts).all() and cuts[0] >= 0):
        raise InputError(f"give 1 to {MOST_THRESHOLDS} thresholds, each a distance of 0 or more")
    ranked = _Ranked(source, cuts, source.names)
    # Taxa go by name, so that their order in the file never matters.
    order = np.array(sorted(range(len(source.names)), key=source.names.__getitem__))
    single = _single_linkage(minimum_spanning_tree(ranked, order), len(cuts))
    by_group = np.argsort(single[-1], kind="stable")
    groups = np.split(by_group, np.flatnonzero(np.diff(single[-1, by_group])) + 1)
    groups = [group for group in groups if len(group) > 2]

    def solve(group: Ints) -> _Part:
        return _solve(_ranks(ranked, order[group]), single[:, group], settings)

    fitted, wrong = single.copy(), np.zeros((2, len(cuts)), np.int64)
    bound, notes = 0, []
    with Progress("clusters", sum(len(group) ** 2 for group in groups)) as progress:
        for group, part in zip(groups, map_threads(solve, groups), strict=True):
            fitted[:, group] = len(order) + group[part.labels]
            wrong += [part.single_wrong, part.wrong]
            bound += part.bound
            if not part.bounded:
                notes.append(
                    f"A linked group of {len(group):,} taxa is too large for the LP. Pivot alone "
                    f"clustered it, and its {part.wrong.sum():,} wrong pairs count 0 in the bound."
                )
            progress.advance(len(group) ** 2)
    single, fitted = (_by_size(labels)[:, np.argsort(order)] for labels in (single, fitted))
    clusterings = Clustering(single, wrong[0]), Clustering(fitted, wrong[1])
    return Clusters(
        source.names, source.unit, tuple(cuts.tolist()), *clusterings, bound, tuple(notes)
    )


def _single_linkage(tree: Edges, levels: int) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    labels = np.empty((levels, len(tree.length) + 1), np.int64)
    for level in range(levels):
        first, second, _ = tree.taken(np.flatnonzero(tree.length <= level))
        links = coo_array((np.ones(len(first)), (first, second)), (labels.shape[1],) * 2)
        labels[level] = connected_components(links, directed=False)[1]
    return labels


def _ranks(ranked: _Ranked, taxa: Ints) -> Ranks:
    work = f"a linked group of {len(taxa):,} taxa"
    require_memory(8 * len(taxa) ** 2, work, "lower the highest threshold")
    blocks = (ranked.block(taxa[rows], taxa) for rows in row_blocks(len(taxa)))
    return np.concatenate([block.astype(np.uint16) for block in blocks])


def _solve(ranks: Ranks, single: Ints, settings: Settings) -> _Part:
    single = np.array([np.unique(labels, return_inverse=True)[1] for labels in single])
    single_wrong = _wrong_pairs(ranks, single)
    if not single_wrong.any():
        return _Part(single_wrong, single, single_wrong, 0)
    # Taxa with the same ranks to all others are together in some best hierarchy, and count as one.
    rows = ranks.view(f"V{ranks[0].nbytes}").ravel()
    _, kept, twin, copies = np.unique(
        rows, return_index=True, return_inverse=True, return_counts=True
    )
    merged, levels = ranks[np.ix_(kept, kept)], len(single)
    runs, rounds = _BUDGET[settings.effort]
    rng = np.random.default_rng(settings.seed)
    starts = [Hierarchy(np.ascontiguousarray(single[:, kept]))]
    starts += [pivot(merged, levels, rng) for _ in range(runs)]
    if len(kept) > MOST_TAXA or levels * len(kept) ** 2 / 2 > MOST_VARIABLES:
        tries = (start.labels[:, twin] for start in starts)
        labels = min(tries, key=lambda labels: _wrong_pairs(ranks, labels).sum())
        return _Part(single_wrong, labels, _wrong_pairs(ranks, labels), 0, bounded=False)
    found = search_hierarchy(_program(merged, copies, levels), rounds, 0, starts, whole_costs=True)
    labels = found.hierarchy.labels[:, twin]
    return _Part(single_wrong, labels, _wrong_pairs(ranks, labels), max(int(found.bound), 0))


def _program(ranks: Ranks, copies: Ints, levels: int) -> LevelProgram:
    first, second = np.triu_indices(len(ranks), 1)
    wished = ranks[first, second].astype(np.float64)
    weights = copies[first] * copies[second] * (wished != _UNKNOWN)
    by_rank = weights * np.abs(np.arange(levels + 1)[:, None] - wished)
    program = LevelProgram.from_costs(len(ranks), by_rank).presolved()
    assert program is not None, "there are no limits to conflict"
    return program


def _wrong_pairs(ranks: Ranks, labels: Ints) -> Ints:
    wrong = np.zeros(len(labels), np.int64)
    for rows in row_blocks(len(ranks)):
        block = ranks[rows]
        for level, label in enumerate(labels):
            together = label[rows, None] == label
            wrong[level] += np.count_nonzero((together != (block <= level)) & (block != _UNKNOWN))
    return wrong // 2


def _by_size(labels: Ints) -> Ints:
    """Number each level's clusters from 1: the largest first, and then by their first taxa."""
    numbered = np.empty_like(labels)
    for level, label in enumerate(labels):
        _, first, cluster, size = np.unique(
            label, return_index=True, return_inverse=True, return_counts=True
        )
        numbered[level] = 1 + np.argsort(np.lexsort((first, -size)))[cluster]
    return numbered
