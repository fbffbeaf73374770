"""Check a certificate from first principles. This shares no code with the solver.

Write each residual as up - down. In a tree, a quartet's largest pair sum is not unique. So if the
first sum is `near` above the second and `far` above the third, then with need = min(near, far)

    down(first pairs) + need / near * up(second pairs) + need / far * up(third pairs) >= need.

Add these up, times the duals. The left side is at most the sum of each pair's larger load times
its |residual|, and Hoelder's inequality bounds that by the error times the loads' dual norm.
"""

import math

import numpy as np

from treefit.bounds.certificate import Certificate
from treefit.model.arrays import Floats
from treefit.model.problem import Problem
from treefit.runtime.errors import InputError

SHRINK = 1 - 2.0**-49


def proven_bound(certificate: Certificate, problem: Problem) -> float:
    """What the certificate proves of the problem, whatever it claims."""
    n, p, twins, y = problem.taxa, certificate.norm, certificate.twins, certificate.duals
    taxa = np.r_[twins, certificate.quartets.ravel()]
    if not (
        p >= 1 and np.isfinite(y).all() and (y >= 0).all() and ((taxa >= 0) & (taxa < n)).all()
    ):
        raise InputError("the certificate holds a negative dual, or another impossible number")
    w, d = problem.dense_weights(), problem.distances
    if problem.limits is not None:
        d = d.clip(*problem.limits.dense(n))
    forced = _norm(np.abs(d - problem.distances), w, p)

    # Some optimal tree keeps taxa with the same distances and weights together.
    others = (np.arange(n) != np.arange(n)[:, None]) & (np.arange(n) != twins[:, None])
    if (twins[twins] != twins).any() or ((d != d[twins]) | (w != w[twins]))[others].any():
        raise InputError("the certificate merges taxa that are not identical in this input")
    copies = np.bincount(twins, minlength=n)
    w = w * (np.outer(copies, copies) if p < math.inf else 1)

    a, b, c, e = certificate.quartets.T
    pairings = np.array([[[a, b], [c, e]], [[a, c], [b, e]], [[a, e], [b, c]]])
    i, j = pairings.min(axis=2), pairings.max(axis=2)
    sums = d[i, j].sum(axis=1)
    if p == math.inf:
        with np.errstate(divide="ignore", invalid="ignore"):
            room = np.where(i == j, 0, 1 / w[i, j]).sum(axis=1)
            order = sums.argsort(axis=0)
            sums, room = np.take_along_axis(sums, order, 0), np.take_along_axis(room, order, 0)
            least = np.nan_to_num((sums[2] * SHRINK - sums[:2]) / (room[2] + room[:2])).min(axis=0)
        return max(forced, float(least.max(initial=0))) * (1 - 2.0**-44)

    gaps = sums[0] * SHRINK - sums[1:]
    need = gaps.min(axis=0).clip(0)
    shares = np.vstack([need > 0, np.divide(need, gaps, out=np.zeros_like(gaps), where=need > 0)])
    shares[2, (a == b) | (c == e)] = 0  # The second and third pairs are then the same pairs.
    down, up = np.zeros((2, n, n))
    for side, k in (down, 0), (up, 1), (up, 2):
        np.add.at(side, (i[k], j[k]), np.tile(y * shares[k], (2, 1)))
    load = np.triu(np.maximum(up, down), 1)
    if (load[w == 0] > 0).any():
        raise InputError("the certificate relies on a pair that has no weight in this input")
    relative = np.divide(load, w, out=np.zeros_like(load), where=load > 0)
    dual_norm = _norm(relative, w, p / (p - 1)) if p > 1 else relative.max()
    proven = math.fsum(y * need) / dual_norm if dual_norm else 0.0
    return (1 - 2.0**-34) * _norm(np.array([[0, proven, forced]]), np.ones((1, 3)), p)


def _norm(values: Floats, weights: Floats, p: float) -> float:
    """The weighted norm of the entries above the diagonal."""
    values = np.triu(np.where(weights > 0, values, 0), 1)
    if p == math.inf or not values.any():
        return float((weights * values).max())
    return float(values.max() * (weights * (values / values.max()) ** p).sum() ** (1 / p))
