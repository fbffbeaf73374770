"""The search for a shorter tree: rounds of subtree moves, and kicks out of local optima."""

import math
from typing import NamedTuple

import numpy as np

from treefit.methods.bme.averages import best_moves, branch_lengths
from treefit.methods.bme.topology import Hung, hang, moved
from treefit.model.arrays import Floats, Ints
from treefit.runtime.progress import Progress
from treefit.runtime.stopping import stop_requested


class Measured(NamedTuple):
    """A topology with the results of `branch_lengths`, and its balanced length."""

    neighbours: Ints
    tree: Hung
    lengths: Floats
    within: Floats
    total: float

    def beats(self, other: "Measured", unit: float) -> bool:
        """Whether it is shorter by more than rounding."""
        return self.total < other.total - unit / 3


def measure(distances: Floats, neighbours: Ints) -> Measured:
    """Measure a topology, in O(n^2)."""
    tree = hang(neighbours)
    lengths, within = branch_lengths(distances, tree)
    return Measured(neighbours, tree, lengths, within, math.fsum(lengths.tolist()))


def descend(
    distances: Floats, now: Measured, radius: int, unit: float, progress: Progress | None = None
) -> tuple[Measured, Ints]:
    """A tree that no move within the radius shortens, and its subtrees' least harmful moves.

    A round makes all the gaining moves that do not touch. Their gains nearly add up; if the tree
    comes out no shorter, the better half is tried.
    """
    share = 1.0
    while True:
        moves = best_moves(distances, now.tree, now.within, radius, unit)
        gaining = moves[: 0 if stop_requested() else np.count_nonzero(moves[:, 0] > 0)]
        while len(gaining):
            then = measure(distances, moved(now.neighbours, now.tree, gaining))
            if then.beats(now, unit):
                break
            gaining = gaining[: len(gaining) // 2]
        else:
            return now, moves
        if progress:  # The number of rounds is not known, so each counts a fifth of the rest.
            progress.advance(share / 5, f"length {then.total:.6g}")
        now, share = then, share * 4 / 5


def kick(
    distances: Floats, now: Measured, radius: int, unit: float, kicks: int, seed: int
) -> Measured:
    """Descend, then again and again make cheap losing moves and descend from there.

    Most such moves are simply undone, but some open the way to a better one.
    """
    rng = np.random.default_rng(seed)
    now, moves = descend(distances, now, radius, unit)
    for _ in range(kicks):
        if stop_requested():
            break
        cheap = np.argsort(-moves[:, 0] * rng.random(len(moves)) ** 2, kind="stable")
        then = measure(distances, moved(now.neighbours, now.tree, moves[cheap[: len(moves) // 3]]))
        then, next_moves = descend(distances, then, radius, unit)
        if then.beats(now, unit):
            now, moves = then, next_moves
    return now
