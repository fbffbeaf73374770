"""The path lengths of many trees, pair by pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treefit.model.arrays import Floats, Ints
from treefit.model.problem import Problem
from treefit.model.settings import Shape
from treefit.model.tree import Tree
from treefit.model.undefined import estimate_undefined, require_connected
from treefit.runtime.jit import kernel
from treefit.runtime.memory import require_memory

_BYTES_PER_PATH = 24


@dataclass(frozen=True, eq=False)
class Profile:
    """`paths[:, e]` holds pair e's lengths in the trees that have it, sorted, and then NaN."""

    names: tuple[str, ...]
    paths: Floats

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> "Profile":
        """Over all the trees' taxa, sorted by name. O(trees n^2) time and memory."""
        names = tuple(sorted({name for tree in trees for name in tree.names}))
        number = {name: index for index, name in enumerate(names)}
        pairs = len(names) * (len(names) - 1) // 2
        require_memory(
            _BYTES_PER_PATH * (len(trees) + 8) * pairs,
            f"the median of {len(trees):,} trees on {len(names):,} taxa",
            "use fewer trees, or --method majority",
        )
        paths, upper = np.empty((len(trees), pairs)), np.triu_indices(len(names), 1)
        for row, tree in zip(paths, trees, strict=True):
            leaves = [number[name] for name in tree.names]
            square = np.full((len(names),) * 2, np.nan)
            square[np.ix_(leaves, leaves)] = tree.path_lengths()
            row[:] = square[upper]
        paths.sort(axis=0)
        return cls(names, paths)

    @cached_property
    def counts(self) -> Ints:
        """The trees that have each pair."""
        counts: Ints = np.isfinite(self.paths).sum(axis=0)
        return counts

    @cached_property
    def medians(self) -> Floats:
        """The length that is best for each pair alone. NaN if no tree has the pair."""
        middle = np.stack([(self.counts - 1) // 2, self.counts // 2])
        medians: Floats = np.take_along_axis(self.paths, middle, axis=0).mean(axis=0)
        return medians

    def distance_to(self, lengths: Floats) -> float:
        """The l1 distances from these lengths, one a pair, to every tree, summed."""
        return float(_distances(self.paths, lengths).sum())

    def error(self, tree: Tree) -> float:
        """The summed distance of a tree on the profile's taxa, in their order."""
        return self.distance_to(tree.path_lengths()[np.triu_indices(tree.taxa, 1)])

    def slopes(self) -> Floats:
        """The least rate at which a pair's summed distance rises as it leaves its median."""
        above, below = (
            (self.paths > self.medians).sum(axis=0),
            (self.paths < self.medians).sum(axis=0),
        )
        slopes: Floats = self.counts - 2.0 * np.maximum(above, below)
        return slopes

    def problem(self, shape: Shape, weights: Floats | Ints) -> Problem:
        """The l1 fit to the medians."""
        distances = self._square(self.medians)
        way_out = "the trees must be linked by the taxa that they share"
        require_connected(np.isfinite(distances), self.names, "input tree", way_out)
        estimate_undefined(distances)
        return Problem(self.names, distances, shape, 1.0, self._square(weights))

    def _square(self, values: Floats | Ints) -> Floats:
        square = np.zeros((len(self.names),) * 2)
        square[np.triu_indices(len(square), 1)] = values
        return square + square.T


@kernel
def _distances(paths: Floats, lengths: Floats) -> Floats:
    totals = np.zeros(len(lengths))
    for row in paths:
        for e in range(len(lengths)):
            miss = abs(row[e] - lengths[e])
            totals[e] += miss if miss > 0 else 0.0
    return totals
