"""Cut a large problem into small ones whose errors add up to its own.

Taxa are dealt onto the q x q points of an affine plane, and each of its q (q + 1) lines is a
block. Two taxa on different points share exactly one line; two on one point share q + 1, and
each of those gets that share of their weight. So bounds on the blocks' error^p add up to a bound.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from treefit.model.arrays import Ints
from treefit.model.limits import Limits
from treefit.model.problem import Problem


class Block(NamedTuple):
    """Some taxa, the point of each, and the number of blocks that hold a point."""

    taxa: Ints
    point: Ints
    repeats: int

    def of(self, problem: Problem) -> Problem:
        """This block's share of the problem."""
        cells = np.ix_(self.taxa, self.taxa)
        weights = 1 - np.eye(len(self.taxa)) if problem.weights is None else problem.weights[cells]
        weights[self.point[:, None] == self.point] /= self.repeats
        if (limits := problem.limits) is not None:
            number = np.full(problem.taxa, -1)
            number[self.taxa] = np.arange(len(self.taxa))
            first, second = number[limits.first], number[limits.second]
            kept = (first >= 0) & (second >= 0)
            limits = Limits(first[kept], second[kept], limits.lower[kept], limits.upper[kept])
        names = tuple(problem.names[taxon] for taxon in self.taxa)
        distances = problem.distances[cells]
        return replace(problem, names=names, distances=distances, weights=weights, limits=limits)


def blocks(taxa: int, most: int, rng: np.random.Generator) -> Iterator[Block]:
    """Blocks of about `most` taxa at most."""
    if taxa <= most:
        yield Block(np.arange(taxa), np.arange(taxa), 1)
        return
    q = next(q for q in count(-(-taxa // most)) if all(q % factor for factor in range(2, q)))
    point = rng.permutation(taxa) % (q * q)
    x, y = np.divmod(point, q)
    for line in [x, *((y + slope * x) % q for slope in range(q))]:
        for offset in range(q):
            members = np.flatnonzero(line == offset)
            yield Block(members, point[members], q + 1)
