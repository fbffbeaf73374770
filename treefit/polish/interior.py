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

#: The work ends when the duality gap is this share of the cost. Forty steps usually get there.
PRECISION, MOST_STEPS = 1e-12, 200
#: A path is known to this share of its length, so a gap of ten times what that costs is noise.
PATH_ROUNDING, NOISE_MARGIN = 1e-15, 10
#: Lets an equation yield a little within a step, or a tight limit would swamp the normal matrix.
GIVE = 1e-8
#: How far inside their bounds x, u and v start, in typical residuals, and y as a share of a price.
START_LENGTH, START_RESIDUAL, START_MULTIPLIER = 0.1, 0.5, 0.1
#: A step goes this share of the way to the nearest bound, the usual choice in such methods.
TO_BOUNDARY = 0.995
#: Newton's model of r^p holds only nearby, so a step lets r grow by this over p, as a share.
TRUSTED_GROWTH = 4
#: Under a curved cost, a step aims no nearer the boundary than this share of the duality gap.
LEAST_CENTRING = 0.02


class Terms(NamedTuple):
    """Each term prices one pair's path being over or under a target. The first is the steepest."""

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
def _normal_matrix(parent: Ints, taxa: int, terms: Terms, theta: Floats) -> Floats:
    """The upper triangle of A' diag(theta) A, by additions alone: theta spans many magnitudes."""
    branches = len(parent) - 1
    normal = np.zeros((branches, branches))
    for k in range(len(theta)):
        normal[terms.first[k], terms.second[k]] += theta[k]
        normal[terms.second[k], terms.first[k]] += theta[k]
    path = np.empty(branches, np.int64)
    for leaf in range(taxa):
        row, node, count = normal[leaf], leaf, 0
        beside = np.zeros(branches + 1)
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
    return normal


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
def _start(terms: Terms, paths: Floats, y: Floats, primal: Floats, dual: Floats) -> float:
    """Put y, and u, v, s and t, strictly inside their bounds. Returns the cost of rounding."""
    count, noise = len(y), 0.0
    U, V = len(primal) - 2 * count, len(primal) - count
    for k in range(count):
        residual, p = paths[k] - terms.target[k], terms.power[k]
        y[k] = START_MULTIPLIER * min(terms.over[k], terms.under[k], 1.0)
        primal[U + k] = u = max(residual, 0.0) + START_RESIDUAL
        primal[V + k] = v = max(-residual, 0.0) + START_RESIDUAL
        dual[U + k] = (terms.over[k] or 1.0) * p * _power(max(u, 1.0), p - 1) - y[k]
        dual[V + k] = (terms.under[k] or 1.0) * p * _power(max(v, 1.0), p - 1) + y[k]
        noise += NOISE_MARGIN * y[k] * _power(PATH_ROUNDING * terms.target[k], p)
    return noise


@kernel
def _linearise(
    terms: Terms, y: Floats, primal: Floats, dual: Floats, ease: Floats, force: Floats
) -> Floats:
    """Eliminate s and t, which leaves  step = ease * (force +- dy)  for each u and v.

    Returns theta, each term's weight in the normal equations of x.
    """
    count = len(y)
    U, V, theta = len(primal) - 2 * count, len(primal) - count, np.empty(count)
    for k in range(count):
        p = terms.power[k]
        over = terms.over[k] * p * _power(primal[U + k], p - 1)
        under = terms.under[k] * p * _power(primal[V + k], p - 1)
        force[U + k], force[V + k] = y[k] - over, -y[k] - under
        ease[U + k] = primal[U + k] / (dual[U + k] + (p - 1) * over)
        ease[V + k] = primal[V + k] / (dual[V + k] + (p - 1) * under)
        theta[k] = 1 / (ease[U + k] + ease[V + k] + GIVE)
    return theta


@kernel
def _step_sizes(
    primal: Floats, step: Floats, dual: Floats, dual_step: Floats, branches: int, steepest: float
) -> tuple[float, float]:
    """How much of each step to take. Curved costs tie the two together."""
    forward = min(1.0, TO_BOUNDARY * _longest_step(primal, step))
    backward = min(1.0, TO_BOUNDARY * _longest_step(dual, dual_step))
    if steepest > 1:
        reach = now = 0.0
        for k in range(branches, len(primal)):
            now, reach = max(now, primal[k]), max(reach, step[k])
        forward = backward = min(min(forward, backward), TRUSTED_GROWTH * now / (steepest * reach))
    return forward, backward


@kernel
def _gap_after(
    primal: Floats, step: Floats, forward: float, dual: Floats, dual_step: Floats, backward: float
) -> float:
    """The duality gap: the sum of each variable times its multiplier, after these steps."""
    gap = 0.0
    for k in range(len(primal)):
        gap += (primal[k] + forward * step[k]) * (dual[k] + backward * dual_step[k])
    return gap


@kernel
def best_lengths(parent: Ints, taxa: int, terms: Terms, start: Floats) -> Floats:
    """The lengths of least cost.

    Residuals should be near 1 at `start`, and the priced pairs must connect all taxa.
    """
    count, branches = len(terms.target), len(parent) - 1
    meeting = common_ancestors(parent, terms.first, terms.second)
    # x, u and v lie end to end in `primal`, and z, s and t in `dual`.
    size, U, V = branches + 2 * count, branches, branches + count
    primal, dual, step, dual_step = np.empty(size), np.empty(size), np.zeros(size), np.zeros(size)
    ease, force, moved = np.empty(size), np.empty(size), np.empty(count)
    paths, y, dy, best = np.empty(count), np.empty(count), np.empty(count), np.zeros(branches + 1)
    for e in range(branches):
        primal[e] = start[e] + START_LENGTH
    _paths(parent, terms, meeting, primal, paths)
    noise = _start(terms, paths, y, primal, dual)
    load = _loads(parent, terms, meeting, y)
    for e in range(branches):
        dual[e] = load[e]
    least, steepest = np.inf, terms.power[0]

    for _ in range(MOST_STEPS):
        _paths(parent, terms, meeting, primal, paths)
        cost, bound = _values(terms, paths, y)
        if cost <= least * (1 + PRECISION):
            least = cost
            for e in range(branches):
                best[e] = primal[e]
        gap = _gap_after(primal, step, 0.0, dual, dual_step, 0.0)
        if not gap > PRECISION * least + noise:
            break

        theta = _linearise(terms, y, primal, dual, ease, force)
        normal = _normal_matrix(parent, taxa, terms, theta)
        load = _loads(parent, terms, meeting, y)
        for e in range(branches):
            force[e] = -load[e]
            normal[e, e] += dual[e] / primal[e]
        factor(normal)

        # The predictor aims at a gap of 0, and the corrector at what the predictor showed possible.
        correction, forward, backward = np.zeros(size), 0.0, 0.0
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
            _paths(parent, terms, meeting, step, moved)
            for k in range(count):
                dy[k] += theta[k] * moved[k]
                step[U + k] += ease[U + k] * dy[k]
                step[V + k] -= ease[V + k] * dy[k]
            for k in range(size):
                dual_step[k] = correction[k] - dual[k] * (1 + step[k] / primal[k])
            forward, backward = _step_sizes(primal, step, dual, dual_step, branches, steepest)
            if not corrector:
                left = _gap_after(primal, step, forward, dual, dual_step, backward) / gap
                centre = left * left * left * gap / size  # The cube is Mehrotra's rule.
                if steepest > 1:
                    centre = max(centre, min(gap, LEAST_CENTRING * (cost - bound)) / size)
                for k in range(size):
                    correction[k] = (centre - forward * step[k] * dual_step[k]) / primal[k]
        for k in range(size):
            primal[k] += forward * step[k]
            dual[k] += backward * dual_step[k]
        for k in range(count):
            y[k] += backward * dy[k]
    return best
