"""From a solver's nearly feasible x to one that meets every row exactly."""

import numpy as np

from treefit.levels.program import LevelProgram
from treefit.model.arrays import Floats, Ints
from treefit.runtime.jit import kernel

#: x is held in multiples of this, so that sums along paths are exact.
_GRAIN = 2.0**-36


def repair(program: LevelProgram, x: Floats) -> Floats:
    """A feasible x near the given one, for a presolved program. O(M n^3) time at worst.

    Shortest paths restore the triangles, and may pull together a pair that must be apart.
    Two steps that keep a metric a metric undo that: the maximum with the hierarchy that the
    lower limits imply, and stretching a level, capped at 1, for the limits that remain.
    """
    allowed, forced = program.apart(program.highest), program.apart(program.lowest)
    x = np.minimum.accumulate(np.rint(np.clip(x, forced, allowed) / _GRAIN) * _GRAIN)
    _shorten(x, program.pair)
    x = np.maximum(x, program.apart(program.nested(program.lowest)))
    shortest = np.where(forced, x, 1).min(axis=1, initial=1)
    shortest = np.minimum.accumulate(shortest[::-1])[::-1, None]
    # A path of length 0 cannot be stretched. The upper limits' hierarchy always meets the lower.
    return np.where(shortest > 0, np.minimum(x / np.maximum(shortest, _GRAIN), 1), allowed)


@kernel
def _shorten(x: Floats, pair: Ints) -> None:
    """Floyd-Warshall on each level, in place."""
    n = len(pair)
    d, onward = np.zeros((n, n)), np.empty(n)
    for t in range(len(x)):
        for i in range(n):
            for j in range(i):
                d[i, j] = x[t, pair[i, j]]
        for k in range(n):
            for j in range(n):
                onward[j] = d[max(j, k), min(j, k)]
            for i in range(n):
                step, row = onward[i], d[i]
                if step < 1:
                    for j in range(i):
                        row[j] = min(row[j], step + onward[j])
        for i in range(n):
            for j in range(i):
                x[t, pair[i, j]] = d[i, j]
