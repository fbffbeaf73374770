"""An unrooted binary tree as lists of neighbours, and subtree moves on it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treefit.model.arrays import Ints
from treefit.model.traversal import link_neighbours
from treefit.model.tree import Tree
from treefit.runtime.jit import kernel


class Hung(NamedTuple):
    """The tree hung from leaf 0. Of N nodes, subtree v is below branch v and N + v above it."""

    parent: Ints
    depth: Ints
    #: The two halves of each of the 2N subtrees, or -1 for a leaf.
    halves: Ints
    #: Every node but leaf 0, children first and the larger child before the smaller.
    postorder: Ints
    #: Rows of (inner node, child, child), deepest first, so that few wait for the row before.
    upwards: NDArray[np.uint32]


def neighbours_of(tree: Tree) -> Ints:
    """Each node's three neighbours, -1 where a leaf has none. Multifurcations are resolved."""
    order, _, _, junction = tree.layout
    gaps = np.argsort(junction, kind="stable")
    children = link_neighbours(order, gaps, np.zeros(len(gaps)))[:, :2].astype(np.int64)
    neighbours = np.full((2 * tree.taxa - 2, 3), -1)
    neighbours[tree.taxa :, 1:] = children[:-1]
    neighbours[children[:-1], 0] = np.arange(tree.taxa, len(neighbours))[:, None]
    neighbours[children[-1], 0] = children[-1, ::-1]
    # Inner nodes are numbered in the order in which rows are filled, for the cache's sake.
    old = np.concatenate([np.arange(tree.taxa), hang(neighbours).upwards[:, 0]])
    renumbered: Ints = np.append(np.argsort(old), -1)[neighbours[old]]
    return renumbered


def hang(neighbours: Ints) -> Hung:
    """Hang the tree from leaf 0, in O(n)."""
    parent, depth, halves, postorder, by_depth = _hang(neighbours)
    inner = by_depth[halves[by_depth, 0] >= 0][::-1]
    upwards = np.column_stack([inner, halves[inner]]).astype(np.uint32)
    return Hung(parent, depth, halves, postorder, upwards)


@kernel
def _hang(neighbours: Ints) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    nodes = len(neighbours)
    parent, depth = np.full(nodes, 0), np.full(nodes, 0)
    halves, by_depth = np.full((2 * nodes, 2), -1), np.full(nodes - 1, neighbours[0, 0])
    found = 1
    for v in by_depth:
        depth[v] = depth[parent[v]] + 1
        for w in neighbours[v]:
            if w >= 0 and w != parent[v]:
                parent[w], by_depth[found] = v, w
                halves[v, 0 if halves[v, 0] < 0 else 1] = w
                found += 1
    size = np.full(nodes, 1)
    for v in by_depth[::-1]:
        size[parent[v]] += size[v]
    place, postorder = np.full(nodes, nodes - 2), np.full(nodes - 1, 0)
    for v in by_depth:
        postorder[place[v]] = v
        a, b = halves[v, 0], halves[v, 1]
        if a >= 0:
            a, b = (a, b) if size[a] >= size[b] else (b, a)
            place[a], place[b] = place[v] - 1 - size[b], place[v] - 1
            halves[v, 0], halves[v, 1] = a, b
            halves[nodes + a, 0], halves[nodes + b, 0] = b, a
            halves[nodes + a, 1] = halves[nodes + b, 1] = nodes + v
    return parent, depth, halves, postorder, by_depth


def moved(neighbours: Ints, tree: Hung, moves: Ints) -> Ints:
    """The neighbours after the moves, leaving out each that touches an earlier one.

    A move is (gain, node, subtree kept, subtree entered, target): the node leaves the branch that
    then joins the two subtrees, and takes its third subtree to the target's branch.
    """
    nodes = len(neighbours)
    head = np.concatenate([np.arange(nodes), tree.parent])
    ends = np.column_stack([moves[:, 1], head[moves[:, 2:]], head[moves[:, 4] - nodes]])
    node, a, b, c, d = _apart(ends, tree.parent, tree.depth).T
    neighbours = neighbours.copy()
    links = (a, node, b), (b, node, a), (c, d, node), (d, c, node), (node, a, c), (node, b, d)
    for at, old, new in links:
        neighbours[at, (neighbours[at] == old[:, None]).argmax(axis=1)] = new
    return neighbours


@kernel
def _apart(moves: Ints, parent: Ints, depth: Ints) -> Ints:
    """Moves that share no node, of those given as (node, two old neighbours, two new ones)."""
    taken, path = np.full(len(parent), 0), np.full(len(parent), 0)
    kept = 0
    for move in moves:
        # The path from the neighbour left behind to the target holds every node that changes.
        u, v, steps, touches = move[1], move[3], 0, 0
        while u != v:
            u, v = (u, v) if depth[u] >= depth[v] else (v, u)
            path[steps], u = u, parent[u]
            steps += 1
        path[steps] = u
        for v in path[: steps + 1]:
            touches += taken[v]
        if not touches:
            for v in path[: steps + 1]:
                taken[v] = 1
            for k in range(len(move)):
                moves[kept, k] = move[k]
            kept += 1
    return moves[:kept]
