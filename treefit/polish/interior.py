"""The best branch lengths on a topology, for any finite norm, by an interior-point method.

With A the path matrix, the program is

    minimise  sum of over u^p + under v^p   subject to  A x - u + v = target,  x, u, v >= 0.

y is the equations' multiplier, and z, s and t are those of x, u and v. Steps are Mehrotra's
predictor and corrector. A is never formed: its products cost O(n^2) on the tree, and the
Cholesky factor O(n^3). A'y >= 0 holds throughout, so y gives a bound on the optimum.
"""

from typing import NamedTuple

import numpy as np

from treefit.model.arrays import Floats, Ints
from treefit.model.traversal import common_ancestors, depths
from treefit.polish.cholesky import factor, solve
from treefit.runtime.jit import kernel

PRECISION = 1e-12
MOST_STEPS = 200
#: Lets an equation yield a little within a step, or a tight limit would swamp the normal matrix.
GIVE = 1e-8


class Terms(NamedTuple):
    """Each term prices one pair's path being over or under a target."""

    first: Ints
    second: Ints
    target: Floats
    over: Floats
    under: Floats
    power: Floats


@kernel
def _power(x: float, p: float) -> float:
    return 1.0 if p == 0 else x if p == 1 else x * x if p == 2 else x**p


@kernel
def _paths(parent: Ints, terms: Terms, meeting: Ints, x: Floats, out: Floats) -> None:
    """out = A x."""
    depth = depths(parent, x)
    for k in range(len(out)):
        out[k] = depth[terms.first[k]] + depth[terms.second[k]] - 2 * depth[meeting[k]]


@kernel
def _loads(parent: Ints, terms: Terms, meeting: Ints, y: Floats) -> Floats:
    """A'y: for each branch, the sum of y over the paths through it."""
    load = np.zeros(len(parent))
    for k in range(len(y)):
        load[terms.first[k]] += y[k]
        load[terms.second[k]] += y[k]
        load[meeting[k]] -= 2 * y[k]
    for node in range(len(parent) - 1):
        load[parent[node]] += load[node]
    return load


@kernel
def _normal_matrix(parent: Ints, taxa: int, terms: Terms, theta: Floats, normal: Floats) -> None:
    """The upper triangle of A' diag(theta) A, by additions alone: theta spans many magnitudes."""
    branches = len(normal)
    normal[:] = 0
    for k in range(len(theta)):
        normal[terms.first[k], terms.second[k]] += theta[k]
        normal[terms.second[k], terms.first[k]] += theta[k]
    path, beside = np.empty(branches, np.int64), np.zeros(branches + 1)
    for leaf in range(taxa):
        row, node, count = normal[leaf], leaf, 0
        beside[:] = 0
        for other in range(branches):
            if other == node:
                path[count], node, count = other, parent[other], count + 1
            elif parent[other] < branches:
                row[parent[other]] += row[other]
                beside[parent[other]] += row[other]
            else:
                beside[branches] += row[other]
        outside = 0.0
        for step in range(count - 1, -1, -1):
            outside += beside[parent[path[step]]]
            row[path[step]] = outside
    for node in range(branches):
        above = parent[node]
        if above < branches:
            source, sink = normal[node, above:], normal[above, above:]
            for j in range(len(sink)):
                sink[j] += source[j]


@kernel
def _values(terms: Terms, paths: Floats, y: Floats) -> tuple[float, float]:
    """The cost of the paths, and the bound on every cost that a y with A'y >= 0 gives."""
    cost = bound = 0.0
    for k in range(len(y)):
        residual, p = paths[k] - terms.target[k], terms.power[k]
        cost += (terms.over[k] if residual > 0 else terms.under[k]) * _power(abs(residual), p)
        bound -= y[k] * terms.target[k]
        if p > 1:
            bound -= (1 - 1 / p) * abs(y[k]) * _power(abs(y[k]) / (p * terms.over[k]), 1 / (p - 1))
        elif not -terms.under[k] <= y[k] <= terms.over[k]:
            bound = -np.inf
    return cost, bound


@kernel
def _longest_step(value: Floats, change: Floats) -> float:
    """How far along `change` the values stay positive."""
    steepest = 0.0
    for k in range(len(value)):
        steepest = max(steepest, -change[k] / value[k])
    return 1 / steepest


@kernel
def best_lengths(
    parent: Ints, taxa: int, terms: Terms, start: Floats, cutoff: float
) -> tuple[Floats, float, float]:
    """The lengths, their cost, and a bound below the least cost.

    Residuals should be near 1 at `start`, and the priced pairs must connect all taxa. The work
    ends early once the bound passes `cutoff`.
    """
    count, branches = len(terms.target), len(parent) - 1
    meeting = common_ancestors(parent, terms.first, terms.second)
    # x, u and v lie end to end in `primal`, and z, s and t in `dual`.
    size, U, V = branches + 2 * count, branches, branches + count
    primal, dual, step, dual_step = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    ease, force, correction = np.empty(size), np.empty(size), np.empty(size)
    paths, y, theta, dy = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
    normal, best = np.empty((branches, branches)), np.zeros(branches + 1)
    steepest, noise = 1.0, 0.0
    for e in range(branches):
        primal[e] = start[e] + 0.1
    _paths(parent, terms, meeting, primal, paths)
    for k in range(count):
        residual, p = paths[k] - terms.target[k], terms.power[k]
        y[k] = 0.1 * min(terms.over[k], terms.under[k], 1)
        primal[U + k], primal[V + k] = max(residual, 0) + 0.5, max(-residual, 0) + 0.5
        dual[U + k] = (terms.over[k] or 1) * p * _power(max(primal[U + k], 1), p - 1) - y[k]
        dual[V + k] = (terms.under[k] or 1) * p * _power(max(primal[V + k], 1), p - 1) + y[k]
        steepest = max(steepest, p)
        noise += 10 * y[k] * _power(1e-15 * terms.target[k], p)
    load = _loads(parent, terms, meeting, y)
    for e in range(branches):
        dual[e] = load[e]

    least, bound = np.inf, -np.inf
    for _ in range(MOST_STEPS):
        _paths(parent, terms, meeting, primal, paths)
        cost, floor = _values(terms, paths, y)
        bound = max(bound, floor)
        if cost <= least * (1 + PRECISION):
            least = cost
            for e in range(branches):
                best[e] = primal[e]
        slack = 0.0
        for k in range(size):
            slack += primal[k] * dual[k]
        if bound > cutoff or not slack > PRECISION * least + noise:
            break

        # Eliminating the duals leaves  step = ease * (force + multiplier terms)  for each variable.
        load = _loads(parent, terms, meeting, y)
        for e in range(branches):
            force[e] = -load[e]
        for k in range(count):
            p = terms.power[k]
            for at, price, pull in (U + k, terms.over[k], y[k]), (V + k, terms.under[k], -y[k]):
                slope = price * p * _power(primal[at], p - 1)
                force[at] = pull - slope
                ease[at] = primal[at] / (dual[at] + (p - 1) * slope)
            theta[k] = 1 / (ease[U + k] + ease[V + k] + GIVE)
        _normal_matrix(parent, taxa, terms, theta, normal)
        for e in range(branches):
            normal[e, e] += dual[e] / primal[e]
        factor(normal)

        correction[:] = 0
        forward = backward = 0.0
        for corrector in range(2):
            for k in range(count):
                step[U + k] = ease[U + k] * (force[U + k] + correction[U + k])
                step[V + k] = ease[V + k] * (force[V + k] + correction[V + k])
                miss = paths[k] - primal[U + k] + primal[V + k] - terms.target[k]
                dy[k] = theta[k] * (miss - step[U + k] + step[V + k])
            load = _loads(parent, terms, meeting, dy)
            for e in range(branches):
                step[e] = force[e] + correction[e] - load[e]
            solve(normal, step)
            moved = np.empty(count)
            _paths(parent, terms, meeting, step, moved)
            for k in range(count):
                dy[k] += theta[k] * moved[k]
                step[U + k] += ease[U + k] * dy[k]
                step[V + k] -= ease[V + k] * dy[k]
            for k in range(size):
                dual_step[k] = correction[k] - dual[k] * (1 + step[k] / primal[k])
            forward = min(1.0, 0.995 * _longest_step(primal, step))
            backward = min(1.0, 0.995 * _longest_step(dual, dual_step))
            if steepest > 1:  # Curved costs tie the two steps, and are trusted only nearby.
                reach = now = 0.0
                for k in range(U, size):
                    now, reach = max(now, primal[k]), max(reach, step[k])
                forward = backward = min(forward, backward, 4 * now / (steepest * reach))
            if not corrector:
                left = 0.0
                for k in range(size):
                    left += (primal[k] + forward * step[k]) * (dual[k] + backward * dual_step[k])
                centre = (left / slack) ** 3 * slack / size
                if steepest > 1:  # Keep off the boundary while the curved part lags behind.
                    centre = max(centre, min(slack, 0.02 * (cost - floor)) / size)
                for k in range(size):
                    correction[k] = (centre - forward * step[k] * dual_step[k]) / primal[k]
        for k in range(size):
            primal[k] += forward * step[k]
            dual[k] += backward * dual_step[k]
        for k in range(count):
            y[k] += backward * dy[k]
    return best, least, bound
