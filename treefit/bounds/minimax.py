"""Bounds under l-infinity."""

import numpy as np

from treefit.bounds.quartet_rows import ALLOWANCE
from treefit.bounds.quartets import Duals
from treefit.model.arrays import Floats, Ints
from treefit.model.problem import Problem
from treefit.model.sandwich import condensed, gives, least_error, minimax

#: Quartets tried in each step of the climb.
TRIED = 2**18
STEPS = 8
#: Covers the rounding of the sums that the sandwich compares, as a share of the largest.
SANDWICH_ALLOWANCE = 2.0**-46


def ultrametric_bound(problem: Problem) -> float:
    """The optimum itself, less an allowance for rounding. Weights and limits count."""
    error, _ = minimax(problem)
    top = max(problem.distances.max(), 0 if problem.limits is None else problem.limits.lower.max())
    return max(0.0, float(error - SANDWICH_ALLOWANCE * top * problem.dense_weights().max()))


def rooted_bound(problem: Problem) -> float:
    """Seen from a taxon a, every tree makes T(i,j) - T(a,i) - T(a,j) an ultrametric.

    So the same sum of distances is within three residuals of one. With unit weights the optimum
    is at most three times this bound (Agarwala, Bafna, Farach, Paterson and Thorup).
    """
    if problem.taxa < 4:
        return 0.0
    distances, give = problem.distances, gives(problem)
    root = int(np.isinf(give).sum(axis=1).argmin())
    others = np.ix_(*[np.arange(problem.taxa) != root] * 2)
    top = 2 * distances.max()
    seen = (top + distances - distances[root] - distances[root, :, None])[others].clip(0)
    room = condensed((give + give[root] + give[root, :, None])[others])
    if np.isinf(room).all():
        return 0.0
    error, _ = least_error(condensed(seen), room)
    return max(0.0, float(error - SANDWICH_ALLOWANCE * top / room.min()))


def worst_quartet(problem: Problem, rng: np.random.Generator) -> Duals:
    """The quartet that forces the largest residual, sought by changing one taxon at a time."""
    taxa, give = problem.taxa, gives(problem)
    quartets = rng.integers(taxa, size=(min(TRIED // taxa, taxa**3), 4))
    for step in range(STEPS):
        trials = np.repeat(quartets[:, None], taxa, axis=1)
        trials[:, :, step % 4] = np.arange(taxa)
        forced = _forced(problem.distances, give, trials)
        quartets[:, step % 4] = forced.argmax(axis=1)
    return Duals(quartets[[forced.max(axis=1).argmax()]], np.ones(1), float(forced.max()))


def _forced(distances: Floats, give: Floats, quartets: Ints) -> Floats:
    """The least largest weighted residual that brings a quartet's top pair sum down to another."""
    a, b, c, d = np.moveaxis(quartets, -1, 0)
    sums, room = (
        np.array([m[a, b] + m[c, d], m[a, c] + m[b, d], m[a, d] + m[b, c]])
        for m in (distances, give)
    )
    order = sums.argsort(axis=0)
    sums, room = np.take_along_axis(sums, order, 0), np.take_along_axis(room, order, 0)
    need = (sums[2] * (1 - ALLOWANCE) - sums[:2]).clip(0)
    forced = np.divide(need, room[2] + room[:2], out=np.zeros_like(need), where=need > 0)
    return np.asarray(forced.min(axis=0) * (1 - 2.0**-40))
