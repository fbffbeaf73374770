"""What the duals of the level LP prove. Nothing here trusts the solver that found them.

An inequality times a multiplier y >= 0 can only lower a hierarchy's cost when it joins the
objective. With the inequalities gone, each pair takes its cheapest rank alone.
"""

import math
from dataclasses import replace

import numpy as np

from treefit.levels.program import LevelProgram
from treefit.levels.rows import row_inequalities
from treefit.levels.stars import NO_STARS, star_inequalities
from treefit.model.arrays import Floats, Ints

_EPSILON = 2.0**-52
_NO_DUALS = np.zeros(0)


def proven_bound(
    program: LevelProgram,
    rows: Ints,
    duals: Floats,
    stars: Ints = NO_STARS,
    star_duals: Floats = _NO_DUALS,
) -> float:
    """A number that no hierarchy costs less than, for any duals. Without stars, no feasible x."""
    return _priced(program, rows, duals, stars, star_duals)[0]


def narrowed(
    program: LevelProgram, cost: float, rows: Ints, duals: Floats, stars: Ints, star_duals: Floats
) -> LevelProgram:
    """Rule out the ranks that no hierarchy of at most this cost gives to a pair."""
    bound, by_rank = _priced(program, rows, duals, stars, star_duals)
    possible = by_rank - by_rank.min(axis=0) <= cost - bound
    highest = len(possible) - 1 - possible[::-1].argmax(axis=0)
    return replace(program, lowest=possible.argmax(axis=0), highest=highest)


def _priced(
    program: LevelProgram, rows: Ints, duals: Floats, stars: Ints, star_duals: Floats
) -> tuple[float, Floats]:
    """The bound, and each pair's cost at each rank with the inequalities priced in."""
    cost = program.cost
    # Ranks meet the chain rows anyway.
    triangles = rows % (program.taxa + 1) != program.taxa
    prices, constant, magnitude, additions = np.zeros(cost.size + 1), program.base, 0.0, 0
    for (variables, signs, upper), y in (
        (row_inequalities(program, rows[triangles]), np.maximum(duals[triangles], 0)),
        (star_inequalities(program, stars), np.maximum(star_duals, 0)),
    ):
        prices += np.bincount(variables.ravel(), np.outer(y, signs).ravel(), len(prices))
        constant -= math.fsum(y[upper != 0] * upper[upper != 0])
        magnitude += float((y * ((variables < cost.size).sum(axis=1) + np.abs(upper))).sum())
        additions += int(np.bincount(variables[variables < cost.size]).max(initial=0))
    # Costs count from the preferred end, so that variables left there add no rounding error.
    apart, together = np.maximum(cost, 0) + prices[:-1].reshape(cost.shape), np.maximum(-cost, 0)
    by_rank = np.zeros((len(cost) + 1, cost.shape[1]))
    by_rank[1:] += apart.cumsum(axis=0)
    by_rank[:-1] += together[::-1].cumsum(axis=0)[::-1]
    rank = np.arange(len(by_rank))[:, None]
    by_rank[(rank < program.lowest) | (rank > program.highest)] = np.inf
    total = constant + math.fsum(by_rank.min(axis=0))
    # A term is rounded in its price, in M additions for its rank, and a few times besides.
    allowance = (additions + len(cost) + 64) * _EPSILON
    return total - allowance * (abs(total) + 2 * abs(program.base) + 2 * magnitude), by_rank
