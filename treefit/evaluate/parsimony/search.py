"""The search for a topology that needs fewer changes.

Each subtree has Fitch's set of states for every site (Fitch 1971, "Toward defining the course of
evolution"), held as a plane of bits for each state, so that 64 sites are joined at once.
"""

import numpy as np

from treefit.distance.planes import popcount
from treefit.evaluate.parsimony.characters import WORD, Characters
from treefit.evaluate.regrafting import as_moves, leaf_subtrees, regraft, subtrees_of
from treefit.methods.bme.topology import Hung
from treefit.model.arrays import Ints, Words
from treefit.model.settings import WORK, Settings
from treefit.model.tree import Tree
from treefit.runtime.jit import kernel
from treefit.runtime.memory import require_memory

#: The search tells so many states of a column apart, and takes rarer alleles as unknown.
MOST_STATES = 20
#: At normal effort: the words that the search joins in all, and its rounds without a gain.
WORDS_JOINED = 20_000_000_000
PATIENCE = 30
#: Subtrees move only so far that the work allows this many rounds, but at least so many branches.
FEWEST_ROUNDS = 20
SHORTEST_REACH = 3
#: Gains are multiplied by this, to leave room for a random number that breaks ties.
_TIES = 2**20


def fewest_changes(start: Tree, characters: Characters, settings: Settings) -> Tree:
    """A binary tree, found by moving subtrees from the start."""
    if start.taxa < 4:
        return start
    leaves, subtrees = _planes(characters), 4 * start.taxa - 4
    work = f"parsimony on {start.taxa:,} taxa"
    require_memory(6 * leaves.nbytes, work, "mask sites, or leave taxa out")
    sets = np.zeros((subtrees, *leaves.shape[1:]), np.uint64)
    rng = np.random.default_rng(settings.seed)
    # Up to 2^(reach + 1) branches are within reach of a subtree, and each takes two joins.
    targets = WORK[settings.effort] * WORDS_JOINED / (2 * sets.size)
    reach = max(SHORTEST_REACH, int(targets / FEWEST_ROUNDS).bit_length() - 2)
    reach = start.taxa if 2 ** (reach + 1) >= subtrees else reach
    rounds = max(FEWEST_ROUNDS, int(targets / min(2 ** (reach + 1), subtrees)))

    def score(tree: Hung) -> float:
        sets[leaf_subtrees(tree)] = leaves
        below = _join_all(tree.halves, tree.postorder, sets)
        return below + _join(sets[tree.postorder[-1]], leaves[0], sets[0])

    def moves_of(tree: Hung) -> Ints:
        sets[leaf_subtrees(tree)] = leaves
        _join_all(tree.halves, subtrees_of(tree), sets)
        best = _best_moves(tree.halves, subtrees_of(tree), sets, reach, int(rng.integers(_TIES)))
        moving = np.argsort(-best[:, 0], kind="stable")[: np.count_nonzero(best[:, 0] >= 0)]
        value, target, side = best[moving].T
        return as_moves(tree, moving, value // _TIES, target, side == 1)

    return regraft(start, score, moves_of, rounds, int(PATIENCE * WORK[settings.effort]))[0]


def _planes(characters: Characters) -> Words:
    """By leaf, state and word, for the sites at which topologies differ.

    A state that only one taxon has costs one change on any tree, so it counts as unknown.
    """
    parts = [np.full((len(characters.rows), 0), -1, np.int8)]
    for block in characters.blocks():
        shared = np.minimum((block.counts > 1).sum(axis=1), MOST_STATES)
        states = np.where(block.states < shared[:, None], block.states, -1)
        parts.append(states[shared > 1].T.astype(np.int8))
    spare = WORD - sum(part.shape[1] for part in parts) % WORD
    table = np.hstack([*parts, np.full((len(characters.rows), spare), -1, np.int8)])
    every = range(max(int(table.max()), 0) + 1)
    planes = [np.packbits((table == state) | (table < 0), axis=1) for state in every]
    return np.ascontiguousarray(np.stack(planes, axis=1)).view(np.uint64)


@kernel
def _join(a: Words, b: Words, out: Words) -> int:
    """Give each site the states that both have, or else all of either's. Counts the latter."""
    changes = np.int64(0)
    for w in range(a.shape[1]):
        agree = np.uint64(0)
        for s in range(len(a)):
            agree |= a[s, w] & b[s, w]
        for s in range(len(a)):
            out[s, w] = (a[s, w] & b[s, w]) | (~agree & (a[s, w] | b[s, w]))
        changes += np.int64(popcount(~agree))
    return int(changes)


@kernel
def _join_all(halves: Ints, subtrees: Ints, sets: Words) -> int:
    changes = 0
    for v in subtrees:
        if halves[v, 0] >= 0:
            changes += _join(sets[halves[v, 0]], sets[halves[v, 1]], sets[v])
    return changes


@kernel
def _cost_between(x: Words, a: Words, b: Words) -> int:
    """The changes that subtree x adds on the branch between a and b."""
    changes = np.int64(0)
    for w in range(a.shape[1]):
        agree, in_both, in_either = np.uint64(0), np.uint64(0), np.uint64(0)
        for s in range(len(a)):
            agree |= a[s, w] & b[s, w]
            in_both |= a[s, w] & b[s, w] & x[s, w]
            in_either |= (a[s, w] | b[s, w]) & x[s, w]
        changes += np.int64(popcount(~(in_both | (~agree & in_either))))
    return int(changes)


@kernel
def _best_moves(halves: Ints, subtrees: Ints, sets: Words, reach: int, salt: int) -> Ints:
    """For each subtree: its best move's gain times `_TIES`, the target, and the half it is in."""
    count = len(sets)
    best = np.full((count, 3), -1)
    # For each step of the way, all that lies behind the moving subtree.
    behind = np.empty((reach + 1, sets.shape[1], sets.shape[2]), np.uint64)
    stack = np.empty((count, 3), np.int64)
    for x in subtrees:
        rest = (x + count // 2) % count
        for side in range(2 if halves[rest, 0] >= 0 else 0):
            passed, ahead = halves[rest, 1 - side], halves[rest, side]
            cost = _cost_between(sets[x], sets[passed], sets[ahead])
            _join(sets[passed], sets[passed], behind[0])
            step, size = 0, 0
            while True:
                for way in range(2 if halves[ahead, 0] >= 0 and step < reach else 0):
                    stack[size, 0], stack[size, 1] = halves[ahead, 1 - way], halves[ahead, way]
                    stack[size, 2] = step + 1
                    size += 1
                if not size:
                    break
                size -= 1
                passed, ahead, step = stack[size, 0], stack[size, 1], stack[size, 2]
                _join(behind[step - 1], sets[passed], behind[step])
                gain = cost - _cost_between(sets[x], behind[step], sets[ahead])
                value = gain * _TIES + (salt + x) * (salt + ahead) % (_TIES - 1)
                if value > best[x, 0]:
                    best[x, 0], best[x, 1], best[x, 2] = value, ahead, side
    return best
