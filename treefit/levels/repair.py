"""From a solver's nearly feasible x to one that meets every row exactly."""

import numpy as np

from treefit.levels.program import LevelProgram
from treefit.model.arrays import Floats, Ints
from treefit.runtime.jit import kernel

#: x is held in multiples of this, so that sums along paths are exact.
_GRAIN = 2.0**-36


def repair(program: LevelProgram, x: Floats) -> Floats:
    """A feasible x near the given one, for a presolved program. O(M n^3) time at worst.

    Shortest paths restore the triangles, and may pull together a pair that must be apart. The
    maximum of two metrics is a metric, so the steps that undo that are all maxima.
    """
    allowed, forced = program.apart(program.highest), program.apart(program.lowest)
    x = np.minimum.accumulate(np.rint(np.clip(x, forced, allowed) / _GRAIN) * _GRAIN)
    _shorten(x, program.pair)
    x = np.maximum(x, program.apart(program.nested(program.lowest)))
    _stretch(x, program.pair, program.lowest, program.highest)
    return x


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


@kernel
def _stretch(x: Floats, pair: Ints, lowest: Ints, highest: Ints) -> None:
    """Push each taxon to distance 1 from those that it must be apart from, in place.

    Its distances are scaled until those reach 1, and capped there. Laid on a line they are a
    metric, which keeps pairs at distance 0 together. Where 0 would have to be scaled, the taxon
    leaves instead, with those that the upper limits tie to it.
    """
    n = len(pair)
    place = np.empty(n)
    for t in range(len(x) - 1, -1, -1):
        if t + 1 < len(x):
            for e in range(x.shape[1]):
                x[t, e] = max(x[t, e], x[t + 1, e])
        for i in range(n):
            shortest = 1.0
            for j in range(n):
                if j != i and t < lowest[pair[i, j]]:
                    shortest = min(shortest, x[t, pair[i, j]])
            if shortest == 1:
                continue
            for j in range(n):
                if j == i or t >= highest[pair[i, j]]:
                    place[j] = 0.0
                else:
                    place[j] = min(x[t, pair[i, j]] / shortest, 1.0) if shortest > 0 else 1.0
            for u in range(n):
                for v in range(u + 1, n):
                    x[t, pair[u, v]] = max(x[t, pair[u, v]], abs(place[u] - place[v]))
