"""Balanced minimum evolution (Desper and Gascuel 2002), searched by NNI and SPR.

A tree's balanced length is the sum of D(i,j) 2^(1 - branches between i and j) (Pauplin 2000).
"""

import math

import numpy as np

from treefit.methods.bme import topology
from treefit.methods.bme.averages import best_moves, branch_lengths
from treefit.methods.nj import neighbour_joining
from treefit.methods.result import Result
from treefit.model.arrays import ROUNDING, Floats
from treefit.model.problem import Problem
from treefit.model.settings import Settings
from treefit.model.tree import Tree
from treefit.runtime.progress import Progress

#: Up to this many taxa a subtree may move anywhere. Beyond, it moves at most `RADIUS` branches.
FULL_SEARCH_TAXA = 1000
RADIUS = 10


def fit(problem: Problem, settings: Settings) -> Result:
    """Search from neighbour joining's tree, which is a greedy answer to the same problem."""
    start = neighbour_joining(problem.distances, problem.names)
    return Result(balanced_search(problem.distances, start))


def balanced_length(distances: Floats, tree: Tree) -> float:
    """The balanced length of a topology, with any multifurcation resolved in a fixed way."""
    if tree.taxa == 2:
        return float(distances[0, 1])
    lengths, _ = branch_lengths(distances, topology.hang(topology.neighbours_of(tree)))
    return math.fsum(lengths)


def balanced_search(distances: Floats, start: Tree) -> Tree:
    """Move subtrees until no move shortens the tree. Negative branches are then set to 0.

    A round finds every subtree's best move in O(n^2) time, and makes all that do not touch.
    Their gains nearly add up; if the tree comes out no shorter, the better half is tried. There
    is no table of averages between all subtrees, so memory beside the matrix is O(n log n).
    """
    if start.taxa < 4:
        return neighbour_joining(distances, start.names)
    radius = start.taxa if start.taxa <= FULL_SEARCH_TAXA else RADIUS
    unit = 16 * ROUNDING * (float(distances.max()) or 1.0)
    neighbours = topology.neighbours_of(start)
    tree = topology.hang(neighbours)
    lengths, within = branch_lengths(distances, tree)
    with Progress("balanced minimum evolution", 1) as progress:
        most = done = 0.0
        while len(moves := topology.apart(best_moves(distances, tree, within, radius, unit), tree)):
            # The number of moves falls about geometrically from round to round.
            most = max(most, math.log(2 * len(moves)))
            step = max(0, 1 - math.log(2 * len(moves)) / most - done)
            progress.advance(step, f"{len(moves)} moves")
            done += step
            while len(moves):
                moved = topology.moved(neighbours, moves)
                new_tree = topology.hang(moved)
                new_lengths, new_within = branch_lengths(distances, new_tree)
                if math.fsum(lengths) - math.fsum(new_lengths) > unit / 3:
                    break
                moves = moves[: len(moves) // 2]
            else:
                break
            neighbours, tree, lengths, within = moved, new_tree, new_lengths, new_within
    # The tree hangs from leaf 0, whose branch is that of the node below it.
    top = tree.postorder[-1]
    parent = tree.parent.copy()
    parent[0], parent[top], lengths[0] = top, -1, lengths[top]
    return Tree.from_parents(start.names, parent, np.maximum(lengths, 0))
