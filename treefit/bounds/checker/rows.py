"""What multipliers on the inequalities of quartets prove, under a finite norm.

In a tree, a quartet's first pair sum is at most its second or its third. Say that in the distances
it is `near` above the second and `far` above the third, and write each residual as up - down.
Then for any shares s, t >= 0

    max(s, t) down(first) - min(s, t) up(first) + s up(second) + t up(third) >= min(s near, t far).

Add these up, times the duals. The left side is at most the sum of each pair's larger load times
its |residual|, and Hoelder's inequality bounds that by the error times the loads' dual norm.
"""

import math

import numpy as np

from treefit.bounds.checker.care import (
    EPSILON,
    SMALLEST,
    lp_norm,
    require,
    require_duals,
    require_taxa,
)
from treefit.bounds.evidence import Rows
from treefit.model.arrays import Floats, Ints
from treefit.model.problem import Problem
from treefit.runtime.errors import InputError

#: Covers the rounding of two pair sums and their difference, as a share of the first.
SHRINK = 1 - 8 * EPSILON


def pair_sums(problem: Problem, quartets: Ints) -> tuple[Floats, Ints]:
    """Each quartet's three sums, and where their pairs lie in a square of side n + 1.

    An ultrametric is a tree with one more taxon, equally far from all. That distance cancels if
    the root occurs once in a quartet, so 0 serves.
    """
    n = problem.taxa
    require(quartets.ndim == 2 and quartets.shape[1] == 4)
    require_taxa(quartets, n + (problem.shape == "ultrametric"))
    require(((quartets == n).sum(axis=1) <= 1).all())
    ends = quartets.T[[[0, 2], [0, 1], [0, 1]]], quartets.T[[[1, 3], [2, 3], [3, 2]]]
    cells = np.minimum(*ends) * (n + 1) + np.maximum(*ends)
    return np.pad(problem.distances, (0, 1)).ravel()[cells].sum(axis=1), cells


def rows_bound(problem: Problem, rows: Rows) -> float:
    n, p, (sums, cells) = problem.taxa, problem.norm, pair_sums(problem, rows.quartets)
    require_duals(rows.duals, len(rows.quartets))
    require(rows.even.shape == rows.duals.shape)
    if not rows.duals.any():
        return 0.0
    y = rows.duals / rows.duals.max()
    gaps = sums[0] * SHRINK - sums[1:]
    need = gaps.min(axis=0)
    # With a repeated taxon the second and third sums are one, and the row is linear.
    linear = (rows.quartets[:, 0::2] == rows.quartets[:, 1::2]).any(axis=1)
    even = rows.even | linear
    y[(y < SMALLEST) | (~even & (need < SMALLEST))] = 0
    second, third = y * np.where(even | (y == 0), 1, need / gaps)

    def load(*terms: tuple[int, Floats]) -> Floats:
        total = sum(np.bincount(at, by, (n + 1) ** 2) for k, by in terms for at in cells[k])
        return np.triu(np.reshape(total, (n + 1, n + 1)), 1)[:n, :n]

    rounding = (np.bincount(cells.ravel()).max() + 16) * EPSILON
    more, less = 1 + rounding, 1 - rounding
    up = more * load((1, second), (2, third * ~linear)) - less * load((0, np.fmin(second, third)))
    down = more * load((0, y)) - less * load((1, y * linear))
    loads, w = np.maximum(up, down).clip(0), problem.dense_weights()
    if (loads[w == 0] > 0).any():
        raise InputError("the certificate relies on a pair that has no weight in this input")
    dual_norm = lp_norm(loads / w, p / (p - 1), w) if p > 1 else (loads / w)[w > 0].max(initial=0)
    total = math.fsum((y * need * np.where(need > 0, less, more)).tolist())
    return float(total / dual_norm) if total > SMALLEST**2 and dual_norm > 0 else 0.0
