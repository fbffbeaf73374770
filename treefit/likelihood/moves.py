"""Changes of topology, each judged with the branches around it at their best lengths."""

import heapq
from typing import NamedTuple

from treefit.likelihood.pruning import Pruning, Side
from treefit.model.arrays import Floats

#: A move must gain this much log likelihood. In a closer call the start is the better guide.
LEAST_GAIN = 0.1
#: But where a branch has no length, any evidence for another is better than none.
_LEAST_GAIN_FROM_NONE = 0.005
#: A move that is this far behind before its branches are optimised is given up.
_HOPELESS_INTERCHANGE, _HOPELESS_REGRAFT = 5.0, 8.0
#: A subtree goes no further past a branch where it is this far behind.
_DEAD_END = 25.0
_REGRAFTS_OPTIMISED = 2


class Quartet(NamedTuple):
    """The four subtrees around an inner branch, with the first two on one side."""

    nodes: list[int]
    #: Their branches, and then the inner one.
    lengths: list[float]
    log_likelihood: float
    pattern_logs: Floats


def quartets(tree: Pruning, u: int, v: int, hopeless: float, passes: int) -> list[Quartet]:
    """The three ways to join the subtrees around an inner branch, the present one first.

    One that is `hopeless` behind with the inner branch alone optimised is left at that.
    """
    ends = {w: x for x, y in ((u, v), (v, u)) for w in tree.others(x, y)}
    sent = {w: tree.sent(w, x) for w, x in ends.items()}
    a, b, c, d = ends
    found = []
    for nodes in [a, b, c, d], [a, c, b, d], [a, d, c, b]:
        w, x, y, z = (sent[node] for node in nodes)
        inner, value, logs = tree.best_length(tree.links[u][v], (w, x), (y, z))
        found.append(Quartet(nodes, [*(tree.links[w][ends[w]] for w in nodes), inner], value, logs))
    hopeful = [k for k in (1, 2) if found[k].log_likelihood > found[0].log_likelihood - hopeless]
    if all(quartet.lengths[-1] == tree.shortest for quartet in found):
        return found
    for k in [0, *hopeful] if hopeful else []:
        nodes = found[k].nodes
        sides, partials = [tree.side(w, ends[w]) for w in nodes], [sent[w] for w in nodes]
        for _ in range(passes):
            before = found[k].log_likelihood
            found[k] = _optimised(tree, found[k], sides, partials)
            if found[k].log_likelihood - before < LEAST_GAIN:
                break
    return found


def _optimised(tree: Pruning, start: Quartet, sides: list[Side], sent: list[Floats]) -> Quartet:
    """One pass over the five branches, which keeps `sent` up to date."""
    lengths = start.lengths.copy()
    for first, far in (0, 2), (2, 0):
        beyond = tree.across(lengths[4], (sent[far], sent[far + 1]))
        for k in first, first + 1:
            length = tree.best_length(lengths[k], sides[k], (sent[k ^ 1], beyond))[0]
            if length != lengths[k]:
                lengths[k], sent[k] = length, tree.across(length, sides[k])
    lengths[4], value, logs = tree.best_length(lengths[4], (sent[0], sent[1]), (sent[2], sent[3]))
    return Quartet(start.nodes, lengths, value, logs)


def interchange(tree: Pruning, u: int, v: int) -> list[int]:
    """Make the best nearest-neighbour interchange (NNI) at a branch. Returns the nodes moved."""
    present, *others = quartets(tree, u, v, _HOPELESS_INTERCHANGE, 2)
    best = max(others, key=lambda quartet: quartet.log_likelihood)
    least = _LEAST_GAIN_FROM_NONE if present.lengths[-1] == tree.shortest else LEAST_GAIN
    if best.log_likelihood < present.log_likelihood + least:
        best = present
    ends = (u, u, v, v)
    made = zip((*best.nodes, u), (*ends, v), best.lengths, strict=True)
    tree.relink(zip(present.nodes, ends, strict=True), made)
    return [] if best is present else [u, v]


class _Place(NamedTuple):
    """A branch that a pruned subtree could join. The best sorts first."""

    loss: float
    #: The nodes on the way, ending with the branch's two.
    path: tuple[int, ...]
    near: Side


def regraft(tree: Pruning, joint: int, subtree: int, most_places: int) -> list[int]:
    """Prune a subtree and regraft it (SPR) where that gains. Returns the nodes moved past.

    The walk always goes on from the best branch so far, so it follows a slope a long way.
    """
    a, b = tree.others(joint, subtree)
    moving, gap = tree.sent(subtree, joint), tree.links[joint][a] + tree.links[joint][b]
    present = tree.meet(moving, tree.sent(a, joint), tree.sent(b, joint))[0]
    waiting: list[_Place] = []
    best: list[_Place] = []

    def look_past(path: tuple[int, ...], length: float, behind: Side) -> None:
        *_, last, node = path
        arriving = tree.across(length, behind)
        ahead = tree.others(node, last)
        for target, other in ahead, ahead[::-1]:
            near, half = (arriving, tree.sent(other, node)), tree.links[node][target] / 2
            halves = tree.across(half, near), tree.halfway(target, node)
            place = _Place(present - tree.meet(moving, *halves)[0], (*path, target), near)
            best[:] = sorted([*best, place])[:_REGRAFTS_OPTIMISED]
            if target >= tree.taxa and place.loss < _DEAD_END:
                heapq.heappush(waiting, place)

    for first, other in (a, b), (b, a):
        if first >= tree.taxa:
            look_past((joint, first), gap, tree.side(other, joint))
    for _ in range(most_places // 2):
        if not waiting:
            break
        _, path, near = heapq.heappop(waiting)
        look_past(path, tree.links[path[-2]][path[-1]], near)
    tries = [
        (*_joined(tree, joint, subtree, place), place.path)
        for place in best
        if place.loss < _HOPELESS_REGRAFT
    ]
    if not tries or max(tries)[0] < present + LEAST_GAIN:
        return []
    _, lengths, path = max(tries)
    *_, u, v = path
    made = [(node, joint, t) for node, t in zip((subtree, u, v), lengths, strict=True)]
    tree.relink([(joint, a), (joint, b), (u, v)], [(a, b, gap), *made])
    tree.forget(path)
    return [a, b, *path]


def _joined(tree: Pruning, joint: int, subtree: int, place: _Place) -> tuple[float, list[float]]:
    """The log likelihood at a place, and the lengths to the subtree and to the branch's ends."""
    *_, u, v = place.path
    sides = tree.side(subtree, joint), place.near, tree.side(v, u)
    lengths = [tree.links[joint][subtree], tree.links[u][v] / 2, tree.links[u][v] / 2]
    sent = [tree.ones, tree.across(lengths[1], sides[1]), tree.halfway(v, u)]
    for k in range(3):
        lengths[k], value, _ = tree.best_length(lengths[k], sides[k], (sent[k - 1], sent[k - 2]))
        if k < 2:
            sent[k] = tree.across(lengths[k], sides[k])
    return value, lengths
