"""A tree under a model, with the partial likelihoods that changing it needs.

Each inner node keeps the one partial that it last sent to a neighbour. Asking for the partials at
a branch turns all the others towards it, so a change there outdates only those of its own ends.
"""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from treefit.likelihood import kernels
from treefit.likelihood.patterns import Patterns, allowed_states
from treefit.likelihood.substitution import Substitution
from treefit.model.arrays import Floats, Ints
from treefit.model.tree import Tree

#: Two partials, whose product is the likelihood of everything on one side of a branch.
Side = tuple[Floats, Floats]
Branch = tuple[int, int]
#: For each node, the length of the branch to each neighbour. Leaves come first.
Links = list[dict[int, float]]

#: A branch is settled once it gains less than the tolerance over this.
_SETTLED = 10
#: With smaller partials, threads would mostly wait for the interpreter.
_BYTES_FOR_THREADS = 2**19
#: How many partials of leaves, or at the middles of branches, are kept for another use.
_FEWEST_KEPT, _MOST_KEPT, _BYTES_KEPT = 4, 64, 2**25


def links_of(tree: Tree, least: float) -> Links:
    """The unrooted tree, with lengths of at least `least`.

    A multifurcation is resolved by branches of length 0, which stay so.
    """
    links: Links = [{} for _ in range(tree.nodes)]

    def link(u: int, v: int, length: float) -> None:
        links[u][v] = links[v][u] = length

    for node, (above, length) in enumerate(zip(tree.parent.tolist()[:-1], tree.length.tolist())):  # noqa: B905
        link(node, above, length if length > least else least)
    for node in range(tree.taxa, tree.nodes):
        if len(links[node]) == 2:
            (u, first), (v, second) = links[node].items()
            del links[u][node], links[v][node]
            links[node].clear()
            link(u, v, first + second)
        while len(links[node]) > 3:
            links.append({})
            for child in list(links[node])[:2]:
                del links[node][child]
                link(child, len(links) - 1, links[child].pop(node))
            link(node, len(links) - 1, 0.0)
    return links


class Pruning:
    """Lengths are in substitutions per site. A branch of length 0 is part of a multifurcation."""

    def __init__(self, patterns: Patterns, model: Substitution, links: Links) -> None:
        self.patterns, self.links, self.taxa = patterns, links, len(patterns.names)
        self._sent: dict[int, tuple[int, Floats]] = {}
        self._halves: dict[int, tuple[Floats, Floats]] = {}
        self.set_weights(patterns.weights)
        self.set_model(model)

    @classmethod
    def starting(cls, patterns: Patterns, model: Substitution, start: Tree) -> "Pruning":
        """From a tree whose branches may be too short, or have no lengths."""
        least = kernels.FIRST_CHANGES / max(1.0, float(patterns.weights.sum()))
        return cls(patterns, model, links_of(start, least))

    def set_weights(self, weights: Floats) -> None:
        self.weights, self.sites = weights, max(1.0, float(weights.sum()))
        self.shortest = kernels.NO_CHANGE / self.sites

    def set_model(self, model: Substitution, stretch: float = 1.0) -> None:
        """Change the model, and multiply every length by `stretch`."""
        self.model, self.spectrum = model, model.spectrum
        if stretch != 1:
            self.links = [{v: t * stretch for v, t in row.items()} for row in self.links]
        # Old partials go one by one as they are replaced, or the system would reclaim their pages.
        self._sent = {u: (-1, old) for u, (_, old) in self._sent.items()}
        codes, allowed = self.patterns.codes, allowed_states(self.patterns.alphabet)
        spectrum, table = self.spectrum, np.tile(allowed, len(self.spectrum.rates))
        self.ones = kernels.leaf_partial(np.full_like(codes[0], len(allowed) - 1), table)
        self._most_kept = min(_MOST_KEPT, max(_FEWEST_KEPT, _BYTES_KEPT // self.ones.nbytes))
        keep = lru_cache(self._most_kept)
        self._leaf = keep(lambda u: kernels.leaf_partial(codes[u], table))
        self._from_leaf = keep(lambda u, t: kernels.propagate_leaf(spectrum, t, codes[u], allowed))

    @property
    def is_wide(self) -> bool:
        """Whether partials are large enough for threads to gain."""
        return bool(self.ones.nbytes >= _BYTES_FOR_THREADS)

    def branches(self) -> list[Branch]:
        """Every branch, depth first from leaf 0, as (nearer node, farther node)."""
        found, stack = [], [(0, v) for v in self.links[0]]
        while stack:
            u, v = branch = stack.pop()
            found.append(branch)
            stack += [(v, w) for w in self.links[v] if w != u]
        return found

    def size(self) -> float:
        """The sum of the lengths."""
        return sum(self.links[u][v] for u, v in self.branches())

    def others(self, u: int, v: int) -> list[int]:
        """The neighbours of u, but for v."""
        return [w for w in self.links[u] if w != v]

    def across(self, length: float, side: Side) -> Floats:
        """The partial that a side gives at the far end of a branch."""
        return kernels.propagate(self.spectrum, length or self.shortest, *side)

    def sent(self, u: int, v: int) -> Floats:
        """The partial at v of everything on the side of its neighbour u."""
        if u < self.taxa:
            return self._from_leaf(u, self.links[u][v] or self.shortest)
        sent = self._sent
        if u not in sent or sent[u][0] != v:
            lacking = [(u, v)]
            for a, b in lacking:
                lacking += [
                    (w, a)
                    for w in self.links[a]
                    if w != b and w >= self.taxa and (w not in sent or sent[w][0] != a)
                ]
            for a, b in reversed(lacking):
                sent[a] = b, self.across(self.links[a][b], self.side(a, b))
        return sent[u][1]

    def halfway(self, u: int, v: int) -> Floats:
        """The same partial at the middle of the branch."""
        half = self.links[u][v] / 2
        if u < self.taxa:
            return self._from_leaf(u, half)
        whole, kept = self.sent(u, v), self._halves.pop(u, None)
        if kept is None or kept[0] is not whole:
            kept = whole, self.across(half, self.side(u, v))
        self._halves[u] = kept
        if len(self._halves) > self._most_kept:
            del self._halves[next(iter(self._halves))]
        return kept[1]

    def side(self, u: int, v: int) -> Side:
        """What lies on u's side of its branch to v."""
        if u < self.taxa:
            return self._leaf(u), self.ones
        a, b = self.others(u, v)
        return self.sent(a, u), self.sent(b, u)

    def meet(self, x: Floats, y: Floats, z: Floats) -> tuple[float, Floats]:
        """The log likelihood of three partials at one node, and that of each pattern."""
        return kernels.meet(self.spectrum, self.weights, x, y, z)

    def best_length(self, start: float, near: Side, far: Side) -> tuple[float, float, Floats]:
        """The best length between two sides, its log likelihood, and that of each pattern."""
        if start == 0:
            return 0.0, *self.meet(*near, self.across(0.0, far))
        return kernels.best_length(self.spectrum, self.weights, self.sites, start, near, far)

    def evaluate(self) -> tuple[float, Floats]:
        """The tree's log likelihood, and that of each pattern."""
        (v,) = self.links[0]
        return self.meet(*self.side(0, v), self.sent(v, 0))

    def pattern_logs(self, model: Substitution, stretch: float) -> Floats:
        """Each pattern's log likelihood as it would be after `set_model`. Few partials are held."""
        codes, allowed = self.patterns.codes, allowed_states(self.patterns.alphabet)
        spectrum, stack = model.spectrum, []
        for u, v in reversed(self.branches()):
            length = self.links[u][v] * stretch or self.shortest
            if v < self.taxa:
                stack.append(kernels.propagate_leaf(spectrum, length, codes[v], allowed))
            else:
                stack.append(kernels.propagate(spectrum, length, stack.pop(), stack.pop()))
        return kernels.meet(spectrum, self.weights, self._leaf(0), self.ones, stack.pop())[1]

    def relink(self, cut: Iterable[Branch], made: Iterable[tuple[int, int, float]]) -> None:
        """Cut branches, then make or resize others. All partials must be turned towards them."""
        for u, v in cut:
            del self.links[u][v], self.links[v][u]
        for u, v, length in made:
            self.links[u][v] = self.links[v][u] = length
            self._sent.pop(u, None)
            self._sent.pop(v, None)

    def forget(self, nodes: Iterable[int]) -> None:
        """Drop the partials of nodes that a subtree has moved past."""
        for node in nodes:
            self._sent.pop(node, None)

    def optimise_branch(self, u: int, v: int) -> float:
        """Give one branch its best length, and return the log likelihood."""
        length, value, _ = self.best_length(self.links[u][v], self.side(u, v), self.side(v, u))
        if length != self.links[u][v]:
            self.relink((), [(u, v, length)])
        return value

    def optimise_lengths(self, tolerance: float, most_passes: int) -> float:
        """Optimise each branch in turn, until a pass gains less than the tolerance.

        After the first pass, only the branches beside one that gained are visited.
        """
        value, branches = self.evaluate()[0], self.branches()
        unsettled, least = set(range(len(self.links))), tolerance / _SETTLED
        for _ in range(most_passes):
            start, nodes, unsettled = value, unsettled, set()
            for u, v in branches:
                if u in nodes or v in nodes or u in unsettled or v in unsettled:
                    before, value = value, self.optimise_branch(u, v)
                    if value - before > least:
                        unsettled |= {u, v}
            if value - start < tolerance:
                break
        return value

    def tree(self) -> Tree:
        """The tree, hung from the neighbour of leaf 0."""
        parent, length = self.parents()
        return Tree.from_parents(self.patterns.names, parent, length)

    def parents(self) -> tuple[Ints, Floats]:
        """The same as arrays over this tree's own nodes."""
        parent, length = np.full(len(self.links) + 1, -1), np.zeros(len(self.links) + 1)
        (_, top), *rest = self.branches()
        for u, v in rest:
            parent[v], length[v] = u, self.links[u][v]
        parent[0], length[0] = top, self.links[0][top]
        if top < self.taxa:
            parent[:2], length[:2] = len(self.links), length[0] / 2
        return parent, length
