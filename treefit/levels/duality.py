"""What the duals of the level LP prove. Nothing here trusts the solver that found them.

A triangle row times a multiplier y >= 0 can only lower a solution's cost when it joins the
objective. With the rows gone, each pair takes its cheapest rank alone.
"""

from dataclasses import replace

import numpy as np

from treefit.levels.program import LevelProgram
from treefit.levels.rows import row_variables
from treefit.model.arrays import Floats, Ints

_EPSILON = 2.0**-52


def proven_bound(program: LevelProgram, rows: Ints, duals: Floats) -> float:
    """A number that no feasible x, and so no hierarchy, costs less than, for any duals."""
    return _priced(program, rows, duals)[0]


def narrowed(program: LevelProgram, rows: Ints, duals: Floats, cost: float) -> LevelProgram:
    """Rule out the ranks that no hierarchy of at most this cost gives to a pair."""
    bound, by_rank = _priced(program, rows, duals)
    possible = by_rank - by_rank.min(axis=0) <= cost - bound
    highest = len(possible) - 1 - possible[::-1].argmax(axis=0)
    return replace(program, lowest=possible.argmax(axis=0), highest=highest)


def _priced(program: LevelProgram, rows: Ints, duals: Floats) -> tuple[float, Floats]:
    """The bound, and each pair's cost at each rank with the rows priced in."""
    cost = program.cost
    kept = (duals > 0) & (rows % (program.taxa + 1) != program.taxa)
    variables, duals = row_variables(program, rows[kept]), duals[kept]
    prices = np.bincount(variables.ravel(), np.outer(duals, [1, -1, -1]).ravel(), cost.size)
    # Costs count from the preferred end, so that variables left there add no rounding error.
    apart, together = np.maximum(cost, 0) + prices.reshape(cost.shape), np.maximum(-cost, 0)
    by_rank = np.zeros((len(cost) + 1, cost.shape[1]))
    by_rank[1:] += apart.cumsum(axis=0)
    by_rank[:-1] += together[::-1].cumsum(axis=0)[::-1]
    rank = np.arange(len(by_rank))[:, None]
    by_rank[(rank < program.lowest) | (rank > program.highest)] = np.inf
    total = program.base + float(by_rank.min(axis=0).sum())
    # A term passes through at most 3n additions in a price, M in a rank and 64 in the total.
    additions = 3 * program.taxa + len(cost) + 64
    magnitude = abs(total) + 2 * abs(program.base) + 6 * float(duals.sum())
    return total - additions * _EPSILON * magnitude, by_rank
