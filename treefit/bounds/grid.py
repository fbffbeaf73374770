"""A bound for ultrametrics from the level LP, on a grid that need not hold every distance.

Rounding an ultrametric to the grid at a random offset leaves it an ultrametric, and its expected
cost is that of the straight lines between the costs at the levels. Those costs are lowered until
the lines stay under the true cost, so no ultrametric costs less than the LP's optimum.
"""

from dataclasses import replace

import numpy as np

from treefit.levels.first_order import Ascent
from treefit.levels.program import LevelProgram
from treefit.model.arrays import ROUNDING, Floats, power
from treefit.model.problem import Problem
from treefit.runtime.stopping import stop_requested

BINS = 256
#: Star inequalities tighten the LP, but pay only once the triangles have settled.
ROUNDS_BEFORE_STARS = 12


def level_bound(problem: Problem, levels: int, rounds: int) -> float:
    """A bound on the error, from at most so many levels besides the limits."""
    pairs = np.triu_indices(problem.taxa, 1)
    distances, weights = problem.distances[pairs], problem.dense_weights()[pairs]
    if not weights.any():
        return 0.0
    grid = _grid(distances, weights, levels, problem.norm)
    if problem.limits is not None:
        lower, upper = (side[pairs] for side in problem.limits.dense(problem.taxa))
        grid = _with_limits(grid, np.r_[lower[lower > 0], upper[upper < np.inf]], levels)
    if len(grid) == 1:
        return 0.0
    # A power of two scales exactly, and keeps the costs' powers in range.
    unit, heaviest = 2.0 ** np.frexp(np.ptp(grid))[1], weights.max()
    distances = np.where(weights > 0, distances, grid[0])
    costs = _costs(grid / unit, distances / unit, problem.norm)
    program = LevelProgram.from_costs(problem.taxa, weights / heaviest * costs)
    if problem.limits is not None:
        lowest = (np.searchsorted(grid, lower, "right") - 1).clip(0)
        highest = np.searchsorted(grid, upper).clip(max=len(grid) - 1)
        program = replace(program, lowest=lowest, highest=highest)
    presolved = program.presolved()
    assert presolved is not None, "limits in conflict are refused earlier"
    ascent = Ascent(presolved, 1e-4)
    for turn in range(1, rounds + 1):
        if stop_requested() or not len(ascent.rows):
            break
        ascent.advance(turn, stars=turn > ROUNDS_BEFORE_STARS)
    return float(
        unit * (heaviest * max(0.0, ascent.bound())) ** (1 / problem.norm) * (1 - ROUNDING)
    )


def _grid(distances: Floats, weights: Floats, levels: int, p: float) -> Floats:
    """Levels that span the distances. The loss grows as a cell's width squared, which is least
    when their density is the cube root of the distances'.
    """
    values = np.unique(distances[weights > 0])
    if len(values) == 1 or (p == 1 and len(values) <= levels):
        return values
    mass, edges = np.histogram(distances, BINS, (values[0], values[-1]), weights=weights)
    for _ in range(8):
        mass = mass + (np.r_[0, mass[:-1]] + np.r_[mass[1:], 0]) / 2
    reach = np.r_[0, power(mass + mass.mean() / 1000, 1 / 3).cumsum()]
    return np.unique(np.interp(np.linspace(0, reach[-1], levels), reach, edges))


def _with_limits(grid: Floats, limits: Floats, most: int) -> Floats:
    """Add some of the limits, the extreme ones among them. Others are loosened to the grid."""
    limits = np.unique(limits)
    return np.union1d(grid, np.r_[limits[:: len(limits) // most + 1], limits[-1:]])


def _costs(grid: Floats, distances: Floats, p: float) -> Floats:
    """|level - D|^p, less the most by which a chord on either side of the level exceeds it."""
    offset = grid[:, None] - distances
    cost = power(np.abs(offset), p)
    slope = np.diff(cost, axis=0) / np.diff(grid)[:, None]
    # A chord is farthest above the curve where their slopes agree.
    with np.errstate(over="ignore"):
        touch = np.sign(slope) * power(np.abs(slope) / p, 1 / (p - 1)) if p > 1 else 0 * slope
    touch = touch.clip(offset[:-1], offset[1:])
    sag = cost[:-1] + slope * (touch - offset[:-1]) - power(np.abs(touch), p)
    sag = np.pad(sag + ROUNDING * (cost[:-1] + cost[1:]), ((1, 1), (0, 0)))
    return np.asarray(cost - np.maximum(sag[:-1], sag[1:]))
