"""Find the branches that no change needs, by parsimony."""

import numpy as np

from treefit.distance.sites import Bytes
from treefit.likelihood.patterns import Patterns, allowed_states
from treefit.model.arrays import Bools, Ints


def needless(parent: Ints, patterns: Patterns) -> Bools:
    """The inner nodes whose branches can all go without adding a change to the tree.

    Changes are placed as few as can be (Hartigan 1973, "Minimum mutation fits to a given tree"),
    and then as near the leaves as can be. Nodes are numbered as in a `Tree`.
    """
    allowed, taxa = allowed_states(patterns.alphabet), len(patterns.names)
    bits = (1 << np.arange(patterns.states)).astype(np.uint32)
    sets = (allowed * bits).sum(axis=1).astype(np.uint32)
    codes = _varying(patterns, sets)
    children: list[list[int]] = [[] for _ in parent]
    for node, above in enumerate(parent[:-1].tolist()):
        children[above].append(node)
    # As bits: the states that suit most of a node's children, and those that suit one fewer too.
    best, good = np.empty((2, len(parent) - taxa, codes.shape[1]), np.uint32)
    for row, below in enumerate(children[taxa:]):
        votes = np.zeros((len(bits), codes.shape[1]), np.int32)
        for child in below:
            votes += (
                (sets[codes[child]] if child < taxa else best[child - taxa]) & bits[:, None]
            ) > 0
        behind = votes.max(axis=0) - votes
        best[row], good[row] = ((bits[:, None] * (behind <= k)).sum(axis=0) for k in (0, 1))
    empty = np.zeros(len(parent), bool)
    best[-1] &= -best[-1]
    for row in range(len(best) - 2, -1, -1):
        inherited = best[parent[taxa + row] - taxa]
        stays = (inherited & good[row]) > 0
        best[row], empty[taxa + row] = (
            np.where(stays, inherited, best[row] & -best[row]),
            stays.all(),
        )
    return empty


def _varying(patterns: Patterns, sets: np.ndarray) -> Bytes:
    """The patterns that no one state explains."""
    common = sets[patterns.codes[0]]
    for row in patterns.codes:
        common &= sets[row]
    return patterns.codes[:, common == 0]
