"""The level LP, described once for every solver."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treefit.model.arrays import Bools, Floats, Ints
from treefit.model.tree import Tree
from treefit.runtime.jit import kernel


@dataclass(frozen=True, eq=False)
class LevelProgram:
    """Minimise the cost of x in [0, 1], where x[t, e] says "pair e is apart on level t".

    Each level obeys the triangle inequality, and x[t] >= x[t + 1]. Pairs are in the order of
    `np.triu_indices`. A pair's rank is the number of levels on which it is apart, and lies
    between `lowest` and `highest`. `base` is the cost with every variable at the end that its
    own cost prefers.
    """

    taxa: int
    cost: Floats
    base: float
    lowest: Ints
    highest: Ints

    @classmethod
    def from_costs(cls, taxa: int, by_rank: Floats) -> "LevelProgram":
        """The program without limits in which pair e costs `by_rank[r, e]` at rank r."""
        cost, pairs = np.diff(by_rank, axis=0), by_rank.shape[1]
        # Summed from each pair's cheapest rank, so that nothing cancels if its costs have one dip.
        below = np.arange(len(cost))[:, None] < by_rank.argmin(axis=0)
        base = by_rank.min(axis=0).sum() - np.maximum(np.where(below, cost, -cost), 0).sum()
        return cls(taxa, cost, float(base), np.zeros(pairs, np.int64), np.full(pairs, len(cost)))

    @cached_property
    def pair(self) -> Ints:
        return pair_numbers(self.taxa)

    @cached_property
    def free(self) -> Bools:
        """The variables that the limits do not fix."""
        return self.apart(self.highest) & ~self.apart(self.lowest)

    def apart(self, ranks: Ints) -> Bools:
        """The x that gives each pair this rank."""
        return np.arange(len(self.cost))[:, None] < ranks

    def wishes(self) -> Ints:
        """The rank that each pair would take on its own: the highest, if several cost the same."""
        rising = (self.cost > 0) & self.free
        wishes: Ints = np.minimum((~np.logical_or.accumulate(rising)).sum(axis=0), self.highest)
        return wishes

    def nested(self, ranks: Ints) -> Ints:
        """The highest hierarchy in which no pair has more than this rank."""
        return subdominant(ranks.astype(np.float64), self.pair).astype(np.int64)

    def presolved(self) -> "LevelProgram | None":
        """The same optimum with fewer free variables, or None if the limits conflict.

        Raising a solution to the single linkage of the wishes keeps it feasible, and moves no
        pair away from its wish.
        """
        closed = replace(self, highest=self.nested(self.highest))
        if (closed.lowest > closed.highest).any():
            return None
        return replace(closed, lowest=np.maximum(self.lowest, self.nested(closed.wishes())))

    def value(self, x: Floats | Bools) -> float:
        """The objective, summed from terms that are never negative."""
        return self.base + float((np.abs(self.cost) * np.where(self.cost < 0, 1 - x, x)).sum())


class Inequalities(NamedTuple):
    """Row r says that the sum of `signs[k] x[variables[r, k]]` is at most `upper[r]`.

    Variables are places in the flattened x. The place just past its end holds the constant 0.
    """

    variables: Ints
    signs: Floats
    upper: Floats


class Solution(NamedTuple):
    """A feasible x, and the rows (see `rows`) that the solver ended with, with their duals."""

    x: Floats
    rows: Ints
    duals: Floats


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Nested partitions, the finest first. `labels[t, i]`, below n, is i's cluster on level t."""

    labels: Ints

    def apart(self) -> Bools:
        """The hierarchy as a solution of the level LP."""
        first, second = np.triu_indices(self.labels.shape[1], 1)
        return np.not_equal(self.labels[:, first], self.labels[:, second])

    def tree(self, names: Sequence[str], levels: Floats) -> Tree:
        """The ultrametric in which a pair of rank r is `levels[r]` apart."""
        count, taxa = self.labels.shape
        labels = np.vstack([np.arange(taxa), self.labels, np.zeros(taxa, np.int64)])
        node = labels + taxa * np.arange(count + 2)[:, None]
        parent = np.full(node.size, -1)
        parent[node[:-1]] = node[1:]
        return Tree.from_heights(names, parent, np.repeat([0, *levels], taxa))


def pair_numbers(taxa: int) -> Ints:
    """The number of each pair (i, j), as a square matrix whose diagonal means nothing."""
    pair = np.zeros((taxa, taxa), np.int64)
    pair[np.triu_indices(taxa, 1)] = np.arange(taxa * (taxa - 1) // 2)
    return pair + pair.T


@kernel
def subdominant(values: Floats, pair: Ints) -> Floats:
    """The highest ultrametric under the pairs' values, which may be infinite. O(n^2).

    In Prim's order, two taxa are as far apart as the longest step taken between them.
    """
    n = len(pair)
    order, step, result = np.arange(n), np.full(n, np.inf), np.empty(len(values))
    for k in range(1, n):
        nearest = k
        for u in range(k, n):
            step[u] = min(step[u], values[pair[order[k - 1], order[u]]])
            nearest = u if step[u] < step[nearest] else nearest
        order[k], order[nearest] = order[nearest], order[k]
        step[k], step[nearest] = step[nearest], step[k]
        longest = -np.inf
        for u in range(k - 1, -1, -1):
            longest = max(longest, step[u + 1])
            result[pair[order[k], order[u]]] = longest
    return result
