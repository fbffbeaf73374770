"""The weighted least-squares problem that stands in for the true error during one sweep.

For p <= 2 it lies above the smoothed error and touches it at the current tree, so whatever
lowers the one lowers the other. Summed over a subtree, it scores any move of that subtree in
constant time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treefit.model.arrays import Bools, Floats
from treefit.polish.topology import Topology, paths_from
from treefit.runtime.jit import kernel

Singles = NDArray[np.float32]

#: Undefined pairs keep this much weight, so that no subtree is left without a place.
FAINT = 1e-9


class Sums(NamedTuple):
    """For node v and a leaf j outside it, sums over the leaves i below v.

    `weight[v, j]` sums w_ij, and `moment[v, j]` sums w_ij times the distance that pair ij wants
    between v and j. A node's rows are worked out again when it is `stale`.
    """

    weight: Singles
    moment: Singles
    stale: Bools


@kernel
def reweight(
    tree: Topology,
    rooted: bool,
    distances: Singles,
    weights: Singles,
    p: float,
    smoothing: float,
    emphasis: Singles,
    sums: Sums,
) -> float:
    """Fit the leaves' rows to the tree's residuals, and return its sum of w |residual|^p.

    Residuals below `smoothing` get the curvature of one that size. Pair ij's weight is
    multiplied by `emphasis[i] * emphasis[j]`.
    """
    taxa = len(distances)
    paths, losses = np.empty(2 * taxa - 1), np.zeros(taxa)
    for i in range(taxa):
        paths_from(tree, i, rooted, paths)
        d, w, weight, moment = (
            distances[i],
            weights[i % len(weights)],
            sums.weight[i],
            sums.moment[i],
        )
        own = emphasis[i]
        if p == 1 or p == 2:
            for j in range(taxa):
                r = abs(paths[j] - d[j])
                losses[j] += w[j] * (r if p == 1 else r * r)
                curvature = smoothing / max(r, smoothing) if p == 1 else 1.0
                weight[j] = (w[j] * curvature + FAINT) * own * emphasis[j]
                moment[j] = weight[j] * d[j]
            continue
        for j in range(taxa):
            r = paths[j] - d[j]
            size = abs(r) / smoothing
            slope = size ** (p - 1)
            losses[j] += w[j] * slope * size
            curvature = max(p - 1, 1) * (slope / size if size > 1 else 1.0)
            weight[j] = (w[j] * curvature + FAINT) * own * emphasis[j]
            share = 1.0 if p < 2 or r == 0 else slope / (curvature * size)
            moment[j] = weight[j] * (paths[j] - share * r)
    total = 0.0
    for v in range(taxa):
        total += losses[v]
    sums.stale[taxa:] = True
    return total / 2 * (1.0 if p == 1 or p == 2 else smoothing**p)


@kernel
def touch(tree: Topology, sums: Sums, v: int) -> None:
    """Note that something below v has changed."""
    while v >= 0:
        sums.stale[v] = True
        v = tree.parent[v]


@kernel
def refresh(tree: Topology, rooted: bool, sums: Sums, top: int) -> None:
    """Bring a node's rows up to date, in O(n) for each stale node below it."""
    weight, moment, stale = sums
    v = top
    while stale[top]:
        a, b = tree.children[v, 0], tree.children[v, 1]
        if stale[a] or stale[b]:
            v = a if stale[a] else b
            continue
        xa = np.float32(0 if rooted else tree.value[a])
        xb = np.float32(0 if rooted else tree.value[b])
        wa, wb, wv, ma, mb, mv = weight[a], weight[b], weight[v], moment[a], moment[b], moment[v]
        for j in range(len(wv)):
            wv[j] = wa[j] + wb[j]
        for j in range(len(wv)):
            mv[j] = (ma[j] - xa * wa[j]) + (mb[j] - xb * wb[j])
        stale[v] = False
        v = tree.parent[v]


@kernel
def gather(
    tree: Topology, rooted: bool, sums: Sums, subtree: int, weight: Floats, moment: Floats
) -> None:
    """For every node u, sum a subtree's rows over the leaves below u and outside the subtree.

    The moments are those of the distance wanted between the subtree's top and u.
    """
    refresh(tree, rooted, sums, subtree)
    _, children, value, order, place, span = tree
    weights, moments = sums.weight[subtree], sums.moment[subtree]
    for j in range(len(weights)):
        weight[j], moment[j] = weights[j], moments[j]
    weight[subtree] = moment[subtree] = 0.0
    for last, first in (len(order), place[subtree] + span[subtree]), (place[subtree], 0):
        for at in range(last - 1, first - 1, -1):
            u = order[at]
            a, b = children[u, 0], children[u, 1]
            if a >= 0:
                weight[u], moment[u] = weight[a] + weight[b], moment[a] + moment[b]
                if not rooted:
                    moment[u] -= value[a] * weight[a] + value[b] * weight[b]
