"""Inequalities that every hierarchy meets and the LP's fractional solutions do not.

If a taxon shares its cluster with k of a set of others, then k (k - 1) / 2 pairs of those are
together too, which is at least k - 1. So with y = 1 - x on one level, the y from the centre to
the set, less the y within the set, sum to at most 1. These are the simplest 2-partition
inequalities of Groetschel and Wakabayashi. A set of two gives the triangle inequality.

A star is stored as its level, its centre, and its leaves in order, padded with -1.
"""

import numpy as np

from treefit.levels.program import Inequalities, LevelProgram
from treefit.model.arrays import Floats, Ints
from treefit.runtime.jit import kernel

_LEAVES = 7
_SEEDS = 8
#: A value this near 0 or 1 is not fractional, and a star violated by less is not worth a row.
_MARGIN = 0.01

NO_STARS = np.zeros((0, 2 + _LEAVES), np.int64)


def star_inequalities(program: LevelProgram, stars: Ints) -> Inequalities:
    """The stars in terms of x."""
    first, second = np.triu_indices(1 + _LEAVES, 1)
    i, j = stars[:, 1 + first], stars[:, 1 + second]
    present, signs = (i >= 0) & (j >= 0), np.where(first == 0, -1.0, 1.0)
    variables = stars[:, :1] * program.cost.shape[1] + program.pair[i, j]
    upper = 1 + (present * signs).sum(axis=1)
    return Inequalities(np.where(present, variables, program.cost.size), signs, upper)


def violated_stars(program: LevelProgram, x: Floats, turn: int) -> Ints:
    """Stars grown greedily from a few fractional pairs of each taxon. O(M n^2) time."""
    stars = np.full((len(x) * program.taxa * _SEEDS, 2 + _LEAVES), -1)
    stars = stars[: _grow_stars(x, program.pair, turn, stars)]
    stars[:, 2:].sort(axis=1)
    return stars


@kernel
def _grow_stars(x: Floats, pair: Ints, turn: int, stars: Ints) -> int:
    n, count = len(pair), 0
    gain = np.empty(n)
    for t in range(len(x)):
        for centre in range(n):
            seeds = 0
            for offset in range(n):
                leaf = (offset + 7919 * turn) % n
                if leaf == centre or not _MARGIN < x[t, pair[centre, leaf]] < 1 - _MARGIN:
                    continue
                for j in range(n):
                    gain[j] = 1 - x[t, pair[centre, j]] if j != centre else 0.0
                total, size = 0.0, 0
                while size < _LEAVES and gain[leaf] > _MARGIN:
                    total += gain[leaf]
                    stars[count, 2 + size] = added = leaf
                    size += 1
                    for j in range(n):
                        gain[j] = gain[j] - (1 - x[t, pair[added, j]]) if j != added else 0.0
                    for j in range(n):
                        leaf = j if gain[j] > gain[leaf] else leaf
                if size > 2 and total > 1 + _MARGIN:
                    stars[count, 0], stars[count, 1] = t, centre
                    count += 1
                else:
                    for k in range(size):
                        stars[count, 2 + k] = -1
                seeds += 1
                if seeds == _SEEDS:
                    break
    return count
