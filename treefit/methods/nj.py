"""Neighbour joining that skips rows by proven bounds, and so gives the canonical tree.

With m nodes left and u_i the sum of row i over m - 2, the pair with the least
Q = d_ij - u_i - u_j is joined. Row i remembers its least d_ij - u_j. That can fall no faster than
the fastest u_j rises, so the running total of those rises, the drift, bounds every row from
below, on any input. Only the few rows whose bound is under the best Q so far are read.
"""

from collections.abc import Sequence

import numpy as np

from treefit.methods.result import Result, without_negatives
from treefit.model.arrays import ROUNDING, Floats, Ints
from treefit.model.problem import Problem
from treefit.model.settings import Settings
from treefit.model.tree import Tree
from treefit.runtime.jit import kernel
from treefit.runtime.progress import Progress

#: Matrix cells updated between fresh row sums, at most. Progress and Ctrl-C wait that long.
_CELLS_PER_STAGE = 2**26


def fit(problem: Problem, settings: Settings) -> Result:
    """The neighbour-joining tree, and the number of its negative branches that were set to 0."""
    return without_negatives(signed_tree(problem.distances, problem.names))


def neighbour_joining(distances: Floats, names: Sequence[str]) -> Tree:
    """`signed_tree` with negative branches set to 0."""
    return without_negatives(signed_tree(distances, names)).tree


def signed_tree(distances: Floats, names: Sequence[str]) -> Tree:
    """The unrooted tree of Saitou and Nei (1987), whose branches may be negative.

    Takes about O(n^2 log n) time in practice and O(n^3) at worst, and a copy of half the matrix.
    Of pairs that tie to rounding, the first is joined.
    """
    taxa = len(names)
    if taxa == 2:
        return Tree.from_parents(names, np.array([2, 2, -1]), np.full(3, distances[0, 1] / 2))
    triangle = np.empty(taxa * (taxa - 1) // 2)
    slack = ROUNDING * _copy_triangle(distances, triangle)
    node, parent, length = np.arange(taxa), np.full(2 * taxa - 2, -1), np.zeros(2 * taxa - 2)
    left = taxa
    with Progress("neighbour joining", taxa**2) as progress:
        while left > 3:
            # Row sums are taken afresh at each stage, before their rounding can reach the slack.
            goal = max(3, left // 4, left - _CELLS_PER_STAGE // left)
            _join_down(triangle, left, goal, slack, node, parent, length)
            progress.advance(left**2 - goal**2)
            left = goal
    parent[node[:3]] = len(parent) - 1
    ab, ac, bc = triangle[:3]
    length[node[:3]] = (ab + ac - bc) / 2, (ab + bc - ac) / 2, (ac + bc - ab) / 2
    return Tree.from_parents(names, parent, length)


@kernel
def _copy_triangle(distances: Floats, triangle: Floats) -> float:
    """Copy the cells left of the diagonal, row after row, and return the largest."""
    largest = 0.0
    for i in range(len(distances)):
        source, row = distances[i], _row(triangle, i)
        for j in range(i):
            row[j] = source[j]
            if source[j] > largest:
                largest = source[j]
    return largest


@kernel
def _row(triangle: Floats, i: int) -> Floats:
    return triangle[i * (i - 1) // 2 : i * (i + 1) // 2]


@kernel
def _cell(i: int, j: int) -> int:
    return max(i, j) * (max(i, j) - 1) // 2 + min(i, j)


@kernel
def _join_down(
    triangle: Floats, left: int, goal: int, slack: float, node: Ints, parent: Ints, length: Floats
) -> None:
    """Join pairs until `goal` nodes are left. `node[i]` is the tree's node in row i."""
    sums, u = np.zeros(left), np.zeros(left)
    for i in range(left):
        row, total = _row(triangle, i), 0.0
        for j in range(i):
            total += row[j]
            sums[j] += row[j]
        sums[i] = total
    for i in range(left):
        u[i] = sums[i] / (left - 2)
    # floor[i] - drift is at most the least d_ij - u_j over j < i.
    floor, drift = np.full(left, -np.inf), 0.0
    joined, last_column = np.zeros(left), np.zeros(left)
    for m in range(left, goal, -1):
        a, b = _closest_pair(triangle, u[:m], floor, drift, slack)
        ab, last = triangle[_cell(a, b)], m - 1
        length[node[a]], length[node[b]] = (ab + u[a] - u[b]) / 2, (ab + u[b] - u[a]) / 2
        parent[node[a]] = parent[node[b]] = 2 * len(node) - m

        # The new node takes row a, and the last node takes row b.
        for k in range(m):
            last_column[k] = triangle[_cell(last, k)] if k != last else 0.0
        for k in range(m):
            if k != a and k != b:
                at_a, at_b = _cell(a, k), _cell(b, k)
                joined[k] = triangle[at_a] = (triangle[at_a] + triangle[at_b] - ab) / 2
                triangle[at_b] = last_column[k]
        rise, total = -np.inf, 0.0
        for k in range(m):
            if k != a and k != b:
                total += joined[k]
                sums[k] -= joined[k] + ab
                was, u[k] = u[k], sums[k] / (m - 3)
                rise = max(rise, u[k] - was)
        drift += rise
        node[a], sums[a], u[a] = 2 * len(node) - m, total, total / (m - 3)
        node[b], sums[b], u[b] = node[last], sums[last], u[last]
        triangle[_cell(a, b)] = joined[last]
        _lower(floor[a:last], joined[a:last], drift - u[a])
        _lower(floor[b:last], last_column[b:last], drift - u[b])
        floor[a] = floor[b] = -np.inf


@kernel
def _lower(floor: Floats, column: Floats, offset: float) -> None:
    for k in range(len(floor)):
        floor[k] = min(floor[k], column[k] + offset)


@kernel
def _closest_pair(
    triangle: Floats, u: Floats, floor: Floats, drift: float, slack: float
) -> tuple[int, int]:
    """The first pair a < b whose Q is least to within the slack."""
    # The Q of the most promising row lets the pass below skip most others.
    b, best = 1, np.inf
    for i in range(1, len(u)):
        if floor[i] == -np.inf:
            floor[i] = _least(_row(triangle, i), u) + drift
        if floor[i] - u[i] < best:
            b, best = i, floor[i] - u[i]
    best = _least(_row(triangle, b), u) - u[b] + 2 * slack
    for i in range(1, len(u)):
        if floor[i] - u[i] < best + drift - slack:
            least = _least(_row(triangle, i), u)
            floor[i] = least + drift
            if least - u[i] < best - slack:
                b, best = i, least - u[i]
    row, a = _row(triangle, b), 0
    while a < b - 1 and row[a] - u[a] - u[b] > best + slack:
        a += 1
    return a, b


@kernel
def _least(row: Floats, u: Floats) -> float:
    """The least `row[j] - u[j]`, in four chains that the processor runs side by side."""
    w = x = y = z = np.inf
    for k in range(len(row) // 4):
        w, x = min(w, row[4 * k] - u[4 * k]), min(x, row[4 * k + 1] - u[4 * k + 1])
        y, z = min(y, row[4 * k + 2] - u[4 * k + 2]), min(z, row[4 * k + 3] - u[4 * k + 3])
    for j in range(len(row) - len(row) % 4, len(row)):
        w = min(w, row[j] - u[j])
    return min(min(w, x), min(y, z))
