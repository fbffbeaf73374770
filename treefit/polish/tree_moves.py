"""NNI and SPR on an unrooted tree, scored on the surrogate. A sweep of either costs O(n^2)."""

import numpy as np

from treefit.model.arrays import Bools, Floats
from treefit.polish.cholesky import factor, solve
from treefit.polish.surrogate import Sums, gather, refresh, touch
from treefit.polish.topology import Topology, paths_from, regraft, sibling
from treefit.runtime.jit import kernel

#: A move must gain this share of the costs that it is the difference of.
MARGIN = 1e-13


@kernel
def _fit_quartet(
    weight: Floats, moment: Floats, partner: int, shut: int, x: Floats, space: Floats
) -> float:
    """The cost, less a constant, of the best five lengths x when subtree 0 is beside `partner`.

    Non-negative least squares by Murty's rule: free or fix the first length that is wrong.
    The inner length comes last. Those whose bits are set in `shut` stay 0.
    """
    normal, work, pull = space[:5], space[5:10], space[10]
    space[:] = 0
    for i in range(3):
        for j in range(i + 1, 4):
            w, m = weight[i, j], moment[i, j]
            across = (i == 0 or i == partner) != (j == partner)
            for e in i, j:
                normal[e, e] += w
                normal[e, 4] += w * across
                normal[4, e] += w * across
                pull[e] += m
            normal[i, j] = normal[j, i] = w
            normal[4, 4] += w * across
            pull[4] += m * across
    fixed = shut
    for _ in range(32):
        for e in range(5):
            x[e] = pull[e]
            for f in range(e, 5):
                work[e, f] = normal[e, f]
            if fixed >> e & 1:
                work[e, e] = np.inf
        factor(work)
        solve(work, x)
        cost, wrong = 0.0, -1
        for e in range(4, -1, -1):
            slope = -pull[e]
            for f in range(5):
                slope += normal[e, f] * x[f]
            cost += x[e] * (slope - pull[e])
            if x[e] < 0 or ((fixed ^ shut) >> e & 1 and slope < 0):
                wrong = e
        if wrong < 0:
            return cost
        fixed ^= 1 << wrong
    return np.inf


@kernel
def sweep_interchanges(tree: Topology, sums: Sums, turn: int, shut: Bools) -> int:
    """Refit the five branches round each inner one, in the best of its three arrangements.

    A branch that no arrangement wants takes arrangement `turn` (1 or 2), which is free and opens
    other moves. With `turn` 0 nothing is rearranged. Branches marked `shut` stay at length 0.
    Returns the number of interchanges that gained.
    """
    parent, children, length, order, place, span = tree
    paths, ends = np.empty(len(parent)), np.empty(4, np.int64)
    weight, moment = np.empty((4, 4)), np.empty((4, 4))
    x, space = np.empty((3, 5)), np.empty((11, 5))
    moves = 0
    for v in order[::-1].copy():
        up = parent[v]
        if children[v, 0] < 0 or up < 0 or parent[up] < 0:
            continue
        # Three subtrees hang from this branch's ends. The fourth is all that is above `up`.
        a, b, c = children[v, 0], children[v, 1], sibling(tree, v)
        ends[0], ends[1], ends[2], ends[3] = a, b, c, up
        for i in range(3):
            refresh(tree, False, sums, ends[i])
        paths_from(tree, up, False, paths)
        weight[:] = moment[:] = 0
        wa, wb, wc = sums.weight[a], sums.weight[b], sums.weight[c]
        ma, mb, mc = sums.moment[a], sums.moment[b], sums.moment[c]
        for group, first, last, offset in (
            (1, place[b], place[b] + span[b], paths[b]),
            (2, place[c], place[c] + span[c], paths[c]),
            (3, 0, place[up], length[up]),
            (3, place[up] + span[up], len(parent), length[up]),
        ):
            w0 = w1 = w2 = m0 = m1 = m2 = 0.0
            for at in range(first, last):
                j = order[at]
                if j < len(wa):
                    far = paths[j] - offset
                    w0, m0 = w0 + wa[j], m0 + (ma[j] - wa[j] * far)
                    w1, m1 = w1 + wb[j], m1 + (mb[j] - wb[j] * far)
                    w2, m2 = w2 + wc[j], m2 + (mc[j] - wc[j] * far)
            for i, w, m in (0, w0, m0), (1, w1, m1), (2, w2, m2):
                weight[i, group] += w
                moment[i, group] += m
        best, least = -1, np.inf
        held = shut[a] + 2 * shut[b] + 4 * shut[c] + 8 * shut[up] + 16 * shut[v]
        for k in range(3 if turn else 1):
            cost = _fit_quartet(weight, moment, k + 1, held, x[k], space)
            if cost < least - MARGIN * abs(cost):
                best, least = k, cost
        if best < 0:
            continue
        for i in range(4):
            length[ends[i]] = x[best, i]
        length[v] = x[best, 4]
        arrangement = best if length[v] > 0 else turn
        if arrangement:
            regraft(tree, a if arrangement == 1 else b, c)
            moves += length[v] > 0
        touch(tree, sums, v)
    return moves


@kernel
def sweep_regrafts(tree: Topology, sums: Sums) -> int:
    """Move each subtree to the best point of the whole tree. Returns the number of moves."""
    parent, _, length, order, place, span = tree
    nodes = len(parent)
    weight, moment = np.empty(nodes), np.empty(nodes)
    cost, total = np.empty(nodes), np.empty(nodes)
    moves = 0
    for subtree in order[::-1].copy():
        joint, root = parent[subtree], order[0]
        if joint < 0 or joint == root:
            continue
        gather(tree, False, sums, subtree, weight, moment)
        # With the subtree's top on node u, `cost` is the error and `total` the sum of residuals.
        whole, cost[root], total[root] = weight[root], 0.0, moment[root]
        least, target, best_rise, best_stem = np.inf, -1, 0.0, 0.0
        for first, last in (1, place[subtree]), (place[subtree] + span[subtree], nodes):
            for at in range(first, last):
                u = order[at]
                x, wb, mb = length[u], weight[u], moment[u]
                wa, ma = whole - wb, total[parent[u]] - mb + x * wb
                cost[u] = cost[parent[u]] + x * (2 * (mb - ma) + x * (wa - wb))
                ma -= x * wa
                total[u] = ma + mb
                if wa <= 0 or (cost[u] - least) * wa * wb >= mb * mb * wa + ma * ma * wb:
                    continue
                # The joint goes `rise` above u, and the subtree hangs from it by `stem`.
                rise = min(max((mb / wb - ma / wa) / 2, 0.0), x)
                stem = (ma + mb - rise * (wb - wa)) / whole
                if stem < 0:
                    rise, stem = min(max((mb - ma) / whole, 0.0), x), 0.0
                down, up = stem + rise, stem - rise
                here = cost[u] + down * (down * wb - 2 * mb) + up * (up * wa - 2 * ma)
                if here < least and (parent[u] != root or span[u] > 1):
                    least, target, best_rise, best_stem = here, u, rise, stem
        other, stem = sibling(tree, subtree), length[subtree]
        now = cost[joint] + stem * (stem * whole - 2 * total[joint])
        if target in (-1, joint, other) or least >= now - MARGIN * (abs(now) + whole):
            continue
        touch(tree, sums, joint)
        length[other] += length[joint]
        length[joint], length[target] = length[target] - best_rise, best_rise
        length[subtree] = best_stem
        regraft(tree, subtree, target)
        touch(tree, sums, joint)
        moves += 1
    return moves
