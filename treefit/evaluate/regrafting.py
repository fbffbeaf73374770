"""A search by subtree pruning and regrafting, for any score whose moves can be priced at once."""

from collections.abc import Callable, Sequence

import numpy as np

from treefit.methods.bme.topology import Hung, hang, moved, neighbours_of
from treefit.model.arrays import Bools, Ints
from treefit.model.tree import Tree
from treefit.runtime.stopping import stop_requested


def regraft(
    start: Tree,
    score: Callable[[Hung], float],
    moves_of: Callable[[Hung], Ints],
    rounds: int,
    patience: int = 0,
) -> tuple[Tree, bool]:
    """The binary tree with the lowest score found, and whether the search ran to its end.

    A round makes all the gaining moves that do not touch, or else the better half of them. Where
    none gains, up to `patience` rounds in a row make moves that leave the score as it is.
    """
    neighbours = neighbours_of(start)
    best = now = hang(neighbours)
    lowest, idle = score(now), 0
    for _ in range(rounds):
        if stop_requested():
            break
        moves = moves_of(now)
        moves = moves[: np.count_nonzero(moves[:, 0]) or len(moves)]
        idle += 1
        while len(moves):
            then = moved(neighbours, now, moves)
            found = score(hang(then))
            if found < lowest or (found == lowest and not moves[0, 0]):
                neighbours, now = then, hang(then)
                if found < lowest:
                    best, lowest, idle = now, found, 0
                break
            moves = moves[: len(moves) // 2]
        if idle > patience:
            return as_unrooted(best, start.names), True
    return as_unrooted(best, start.names), False


def as_unrooted(tree: Hung, names: Sequence[str]) -> Tree:
    """The topology, with a length of 1 on each branch."""
    parent, top = tree.parent.copy(), tree.postorder[-1]
    parent[0], parent[top] = top, -1
    return Tree.from_parents(names, parent, np.ones(len(parent)))


def subtrees_of(tree: Hung) -> Ints:
    """Every subtree, each after its two halves."""
    return np.concatenate([tree.postorder, len(tree.parent) + tree.postorder[::-1]])


def leaf_subtrees(tree: Hung) -> Ints:
    """The subtree that is each leaf. Leaf 0 is the one above the top node."""
    nodes = len(tree.parent)
    return np.concatenate([[nodes + tree.postorder[-1]], np.arange(1, nodes // 2 + 1)])


def as_moves(tree: Hung, moving: Ints, gain: Ints, target: Ints, second: Bools) -> Ints:
    """Rows for `moved`. Each subtree goes to its target, in the first or `second` other half."""
    nodes = len(tree.parent)
    rest, side = (moving + nodes) % (2 * nodes), second.astype(np.int64)
    joint = np.concatenate([np.arange(nodes), tree.parent])[rest]
    halves = tree.halves[rest, 1 - side], tree.halves[rest, side]
    return np.column_stack([gain, joint, *halves, target])
