"""Placing the fewest changes that explain the leaves."""

from dataclasses import replace

import numpy as np

from treefit.evaluate.parsimony.characters import WORD, Characters
from treefit.evaluate.splits import smaller_side
from treefit.model.arrays import Ints
from treefit.model.mutations import MUTATIONS, Mutation, spelt
from treefit.model.tree import Tree
from treefit.runtime.jit import kernel


def with_changes(tree: Tree, characters: Characters) -> Tree:
    """Count and name each branch's changes on a binary tree, and collapse the empty branches.

    Where placements tie, a change goes as far from the middle of the tree as it can, so that a
    taxon joins no group through a site at which it is unknown. O(n) a site.
    """
    tree = replace(tree.bare(), length=np.ones(tree.nodes))
    tree = tree.rooted_on(int(smaller_side(tree).argmax()), 0.5)
    children = np.argsort(tree.parent[:-1], kind="stable").reshape(-1, 2)
    changes: list[list[Mutation]] = [[] for _ in range(tree.nodes)]
    for block in characters.blocks():
        states = _ancestral_states(children, block.states)
        rows, nodes = np.nonzero(states[:, :-1] != states[:, tree.parent[:-1]])
        before, after = (block.codes[rows, states[rows, at]] for at in (tree.parent[nodes], nodes))
        for node, *change in np.column_stack([nodes, block.columns[rows], before, after]).tolist():
            changes[node].append(characters.mutation(*change))
    tree = replace(tree, length=np.array(list(map(len, changes)), np.float64), rooted=False)
    return tree.with_values(branch={MUTATIONS: map(spelt, changes)}).tidy()


@kernel
def _ancestral_states(children: Ints, leaves: Ints) -> Ints:
    """Each site's state at every node, by Fitch's sets and Hartigan's rule for ties.

    A node may keep its parent's state at no cost if its children's sets share none, or if either
    has that state (Hartigan 1973, "Minimum mutation fits to a given tree").
    """
    taxa = leaves.shape[1]
    nodes = taxa + len(children)
    states = np.empty((len(leaves), nodes), np.int64)
    apart = np.zeros(nodes, np.bool_)
    for site in range(len(leaves)):
        known, state, words = leaves[site], states[site], 1
        for v in range(taxa):
            words = max(words, known[v] // WORD + 1)
        sets = np.zeros((nodes, words), np.int64)
        for v in range(taxa):
            for w in range(words):
                sets[v, w] = -1 if known[v] < 0 else (w == known[v] // WORD) << known[v] % WORD
        for v in range(taxa, nodes):
            a, b, apart[v] = children[v - taxa, 0], children[v - taxa, 1], True
            for w in range(words):
                apart[v] &= not sets[a, w] & sets[b, w]
            for w in range(words):
                sets[v, w] = sets[a, w] | sets[b, w] if apart[v] else sets[a, w] & sets[b, w]
        for v in range(nodes - 1, taxa - 1, -1):
            a, b, s = children[v - taxa, 0], children[v - taxa, 1], state[v]
            if v == nodes - 1 or not (
                apart[v] or (sets[a, s // WORD] | sets[b, s // WORD]) >> s % WORD & 1
            ):
                s = 0
                while not sets[v, s // WORD] >> s % WORD & 1:
                    s += 1
            state[v] = state[a] = state[b] = s
        for v in range(taxa):
            state[v] = known[v] if known[v] >= 0 else state[v]
    return states
