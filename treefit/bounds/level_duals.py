"""Duals of the level LP, as evidence for an ultrametric's bound."""

from dataclasses import replace

import numpy as np

from treefit.bounds.checker.levels import height_range
from treefit.bounds.evidence import Levels
from treefit.bounds.grid import ROUNDS_BEFORE_STARS, _costs, _grid, _with_limits
from treefit.levels.first_order import Ascent
from treefit.levels.program import LevelProgram
from treefit.levels.stars import NO_STARS
from treefit.model.problem import Problem
from treefit.runtime.stopping import stop_requested

BLOCK_TAXA, MOST_TAXA = 200, 3000
#: Variables in one block's level LP, each of which takes about 400 bytes.
MOST_VARIABLES = 1_200_000


def level_duals(problem: Problem, work: float, taxa_in_all: int) -> Levels:
    n, all_pairs = problem.taxa, taxa_in_all**2 / 2
    levels = int(min(np.clip(work * 6e6 / all_pairs, 48, 300), 2 * MOST_VARIABLES / n**2))
    rounds = round(np.clip(work * 2e5 / all_pairs, 8, 16 + 8 * work))
    pairs, nothing = np.triu_indices(n, 1), (NO_STARS, np.zeros(0)) * 2
    distances, weights = problem.distances[pairs], problem.dense_weights()[pairs]
    if not weights.any():
        return Levels(np.zeros(0), *nothing)
    grid = _grid(distances, weights, levels, problem.norm)
    if problem.limits is not None:
        lower, upper = (side[pairs] for side in problem.limits.dense(n))
        grid = _with_limits(grid, np.r_[lower[lower > 0], upper[upper < np.inf]], levels)
    if len(grid) == 1:
        return Levels(grid, *nothing)
    costs = weights * _costs(grid, np.where(weights > 0, distances, grid[0]), problem.norm)
    floor, ceiling = (side[pairs] for side in height_range(problem))
    lowest = (np.searchsorted(grid, floor, "right") - 1).clip(0)
    highest = np.searchsorted(grid, ceiling).clip(max=len(grid) - 1)
    ascent = Ascent(
        replace(LevelProgram.from_costs(n, costs), lowest=lowest, highest=highest), 1e-4
    )
    for turn in range(1, rounds + 1):
        if stop_requested() or not len(ascent.rows):
            break
        ascent.advance(turn, stars=turn > ROUNDS_BEFORE_STARS)
    variable, centre = np.divmod(ascent.rows, n + 1)
    cell, pair = np.divmod(variable, len(distances))
    used, starred = (centre < n) & (ascent.duals > 0), ascent.star_duals > 0
    triangles = np.column_stack([cell, centre, pairs[0][pair], pairs[1][pair]])[used]
    return Levels(
        grid, triangles, ascent.duals[used], ascent.stars[starred], ascent.star_duals[starred]
    )
