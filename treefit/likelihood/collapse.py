"""Find the branches that no change needs, by parsimony."""

import numpy as np
from numpy.typing import NDArray

from treefit.likelihood.patterns import Patterns, allowed_states
from treefit.model.arrays import Bools, Ints

#: Sets of states, as bits.
States = NDArray[np.uint32]


def needless(parent: Ints, patterns: Patterns) -> Bools:
    """The inner nodes whose branches can all go without adding a change to the tree.

    Changes are placed as few as can be (Hartigan 1973, "Minimum mutation fits to a given tree"),
    and then as near the leaves as can be. Nodes are numbered as in a `Tree`.
    """
    allowed = allowed_states(patterns.alphabet)
    bits = (1 << np.arange(patterns.states)).astype(np.uint32)
    sets = (allowed * bits).sum(axis=1).astype(np.uint32)
    children: list[list[int]] = [[] for _ in parent]
    for node, above in enumerate(parent[:-1].tolist()):
        children[above].append(node)
    leaves = sets[patterns.codes]
    varying = np.ascontiguousarray(leaves[:, np.bitwise_and.reduce(leaves) == 0])
    return _unchanged(parent, children, varying, bits[:, None])


def _unchanged(parent: Ints, children: list[list[int]], leaves: States, bits: States) -> Bools:
    """The inner nodes that have their parent's state in each of these patterns."""
    inner = range(len(leaves), len(parent))
    # The states that suit most of a node's children, and those that suit one fewer as well.
    best, good = dict(enumerate(leaves)), {}
    for node in inner:
        votes = np.zeros((len(bits), leaves.shape[1]), np.int32)
        for child in children[node]:
            votes += (best[child] & bits) > 0
        behind = votes.max(axis=0) - votes
        best[node], good[node] = (np.bitwise_or.reduce(bits * (behind <= k)) for k in (0, 1))
    unchanged = np.zeros(len(parent), bool)
    for node in reversed(inner):
        first, inherited = best[node] & -best[node], best.get(parent[node], 0)
        stays = (inherited & good[node]) > 0
        best[node], unchanged[node] = np.where(stays, inherited, first), stays.all()
    unchanged[-1] = False
    return unchanged
