"""The LP's rows, which are found as they are needed: there are M n^3 / 2 of them.

A row is one integer, v (n + 1) + k, for the variable v = x[t, ij] of the flattened x. With k
below n it says x[t, ij] <= x[t, ik] + x[t, kj], and with k = n, x[t, ij] <= x[t - 1, ij].
"""

import numpy as np

from treefit.levels.program import Inequalities, LevelProgram
from treefit.model.arrays import Floats, Ints
from treefit.runtime.jit import kernel


def row_variables(program: LevelProgram, rows: Ints) -> Ints:
    """Each row as (a, b, c), for x[a] <= x[b] + x[c]. A c of `x.size` stands for the constant 0."""
    return _decode(rows, program.pair, program.cost.size)


def row_inequalities(program: LevelProgram, rows: Ints) -> Inequalities:
    return Inequalities(row_variables(program, rows), np.array([1.0, -1, -1]), np.zeros(len(rows)))


def violated_rows(program: LevelProgram, x: Floats, tolerance: float, turn: int) -> Ints:
    """The most violated triangle of each variable, and the chain rows across each inversion.

    `turn` varies the choice among equally violated triangles. O(M n^3) time at worst.
    """
    rows = np.empty(2 * x.size, np.int64)
    return rows[: _find_rows(x, program.pair, tolerance, turn, rows)].copy()


def binding_rows(program: LevelProgram, level: int) -> Ints:
    """Every row of one level that the limits alone do not satisfy."""
    taxa, pairs = program.taxa, program.cost.shape[1]
    pair, k = np.divmod(np.arange(pairs * (taxa + 1)), taxa + 1)
    i, j = (ends[pair] for ends in np.triu_indices(taxa, 1))
    rows = np.flatnonzero((k != i) & (k != j) & ((k < taxa) | (level > 0))) + level * len(k)
    a, b, c = row_variables(program, rows).T
    forced = np.append(program.apart(program.lowest), False)
    return rows.compress(program.apart(program.highest).ravel()[a] & ~forced[b] & ~forced[c])


def typical_price(program: LevelProgram, rows: Ints) -> float:
    """About what it costs to mend one of these rows: the unit in which the solvers work."""
    costs = np.where(program.free & (program.cost != 0), np.abs(program.cost), np.inf)
    prices = np.append(costs, np.inf)[row_variables(program, rows)].min(axis=1)
    for candidates in prices, costs:
        if np.isfinite(candidates).any():
            return float(np.median(candidates[np.isfinite(candidates)]))
    return 1.0


@kernel
def _decode(rows: Ints, pair: Ints, zero: int) -> Ints:
    n = len(pair)
    pairs = n * (n - 1) // 2
    ends, variables = np.empty((pairs, 2), np.int64), np.empty((len(rows), 3), np.int64)
    for i in range(n):
        for j in range(i):
            ends[pair[i, j], 0], ends[pair[i, j], 1] = j, i
    for r in range(len(rows)):
        a, k = divmod(rows[r], n + 1)
        e = a % pairs
        variables[r, 0] = a
        variables[r, 1] = a - e + pair[ends[e, 0], k] if k < n else a - pairs
        variables[r, 2] = a - e + pair[ends[e, 1], k] if k < n else zero
    return variables


@kernel
def _find_rows(x: Floats, pair: Ints, tolerance: float, turn: int, rows: Ints) -> int:
    levels, pairs = x.shape
    n, count = len(pair), 0
    d, detour = np.zeros((n, n), np.float64), np.empty(n)
    for t in range(levels):
        for i in range(n):
            for j in range(n):
                d[i, j] = x[t, pair[i, j]] if i != j else 0.0
        for i in range(1, n):
            for j in range(i):
                detour[j] = d[i, j]
            for k in range(n):
                step, onward = d[i, k], d[k]
                if step < 1 - tolerance:
                    for j in range(i):
                        detour[j] = min(detour[j], step + onward[j])
            for j in range(i):
                if detour[j] < d[i, j] - tolerance:
                    k = (31 * i + 17 * j + 7919 * turn) % n
                    while d[i, k] + d[j, k] > detour[j]:
                        k = k + 1 if k + 1 < n else 0
                    rows[count] = (t * pairs + pair[i, j]) * (n + 1) + k
                    count += 1
    below = np.empty(levels)
    for e in range(pairs):
        least, most = 1.0, 0.0
        for t in range(levels):
            below[t] = least
            least = min(least, x[t, e])
        for t in range(levels - 1, 0, -1):
            most = max(most, x[t, e])
            if most > below[t] + tolerance:
                rows[count] = (t * pairs + e) * (n + 1) + n
                count += 1
    return count
