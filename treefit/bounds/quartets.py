"""Bounds from duals on quartets."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treefit.bounds import quartet_solver
from treefit.bounds.quartet_rows import loads_of, rows_of
from treefit.model.arrays import Floats, Ints, norm, power
from treefit.model.problem import Problem

#: Far above the rounding of the sums below, which add terms of one sign.
ALLOWANCE = 2.0**-30
#: Steeper norms take their duals from this one.
STEEPEST = 8.0


class Duals(NamedTuple):
    """Multipliers on the rows of quartets, and the bound on the error that they prove."""

    quartets: Ints
    values: Floats
    bound: float


def quartet_duals(problem: Problem, rounds: int, rng: np.random.Generator) -> Duals:
    """Duals for a finite norm, scaled so that the dual norm of their loads is 1.

    Adding the rows gives  y'need <= sum of load |residual|,  where a pair's load is the larger of
    those on its two slots. By Hoelder's inequality that is at most the error, whatever y >= 0 the
    solver returns. Limits are not used.
    """
    quartets, values = quartet_solver.solve(
        replace(problem, norm=min(problem.norm, STEEPEST)), rounds, rng
    )
    rooted, p = problem.shape == "ultrametric", problem.norm
    rows = rows_of(quartets, np.pad(problem.distances, (0, rooted)))
    size, pairs = problem.taxa + rooted, np.triu_indices(problem.taxa, 1)
    load = loads_of(rows, values, 2 * size * size).reshape(size, size, 2).max(axis=2)[pairs]
    weights = problem.dense_weights()[pairs][load > 0]
    if not len(weights) or not weights.all():
        return Duals(quartets[:0], values[:0], 0.0)
    values = values / norm(load[load > 0] / power(weights, 1 / p), p / (p - 1) if p > 1 else np.inf)
    return Duals(quartets, values, float((values * rows.need).sum() * (1 - ALLOWANCE)))
