"""Neighbour joining."""

from collections.abc import Sequence

import numpy as np

from treefit.methods.result import Result
from treefit.model.arrays import ROUNDING, Floats, Ints
from treefit.model.problem import Problem
from treefit.model.settings import Settings
from treefit.model.tree import Tree
from treefit.runtime.jit import kernel


def fit(problem: Problem, settings: Settings) -> Result:
    return Result(neighbour_joining(problem.distances, problem.names))


def neighbour_joining(distances: Floats, names: Sequence[str]) -> Tree:
    """The tree of Saitou and Nei (1987), with negative branches set to 0."""
    parent, length = _join(distances.copy(), ROUNDING * distances.max())
    return Tree.from_parents(names, parent, np.maximum(length, 0))


@kernel
def _join(d: Floats, slack: float) -> tuple[Ints, Floats]:
    n = len(d)
    nodes = max(2 * n - 2, 3)
    parent, length, node, r = np.full(nodes, -1), np.zeros(nodes), np.arange(n), np.zeros(n)
    for i in range(n):
        for j in range(n):
            r[i] += d[i, j]
    for m in range(n, 3, -1):
        best, a, b = np.inf, 0, 0
        for i in range(m):
            for j in range(i):
                q = d[i, j] - (r[i] + r[j]) / (m - 2)
                if q < best - slack:
                    best, a, b = q, j, i
        ab = d[a, b]
        length[node[a]] = (ab + (r[a] - r[b]) / (m - 2)) / 2
        length[node[b]] = ab - length[node[a]]
        parent[node[a]] = parent[node[b]] = 2 * n - m
        node[a], r[a] = 2 * n - m, (r[a] + r[b] - m * ab) / 2
        for k in range(m):
            if k != a and k != b:
                r[k] -= (d[a, k] + d[b, k] + ab) / 2
                d[a, k] = d[k, a] = (d[a, k] + d[b, k] - ab) / 2
        for k in range(m):
            d[b, k] = d[k, b] = d[m - 1, k]
        d[b, b], r[b], node[b] = 0.0, r[m - 1], node[m - 1]
    for i in range(min(n, 3)):
        parent[node[i]] = nodes - 1
        length[node[i]] = r[i] - (r[0] + r[1] + r[2]) / 4 if n > 2 else d[0, 1] / 2
    return parent, length
