"""The best tree by branch and bound, adding one taxon at a time.

A tree that grows from a partial one must put each of the m remaining taxa on some branch. Charge
each of them with its own pairs to the partial tree and with 1/m of that tree's pairs. The least
such costs, over branches and lengths, then add up to a bound on the whole tree's.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treefit.methods.result import Result
from treefit.model.arrays import Floats, Ints
from treefit.model.gap import EXACT
from treefit.model.problem import Problem
from treefit.model.traversal import children_first
from treefit.model.tree import Tree
from treefit.polish import refit
from treefit.polish.interior import Terms, best_lengths
from treefit.polish.lengths import price_terms, residual_unit
from treefit.runtime.jit import kernel
from treefit.runtime.progress import Progress
from treefit.runtime.stopping import stop_requested
from treefit.runtime.threads import map_threads

#: Costs that agree to this share are equal to the precision of the lengths.
PRECISION = 1e-9
#: Partial trees grown between two looks at the best cost. Fixed, so threads change nothing.
BATCH = 64


class _Partial(NamedTuple):
    bound: float
    parent: Ints
    length: Floats
    #: Its share of all topologies.
    share: float


def branch_and_bound(problem: Problem, start: Tree) -> Result:
    """The time is exponential, and least when the distances are nearly a tree's."""
    start = refit(problem, start)
    if problem.taxa <= 3 or problem.rank(start) <= (0, EXACT * problem.magnitude()):
        return Result(start, {"proved": True, "solver_bound": 0.0})
    unit, order = residual_unit(problem, start), _order(problem, start)
    terms, typical = price_terms(problem, unit)
    place = np.argsort(order)
    terms = terms._replace(first=place[terms.first], second=place[terms.second])
    charges = {taxa: _charges(terms, taxa, problem.taxa) for taxa in range(3, problem.taxa)}
    names = tuple(problem.names[taxon] for taxon in order)

    def cost(tree: Tree) -> float:
        if not problem.allows(tree):
            return np.inf
        return float((problem.error(tree) / unit) ** problem.norm / typical)

    def grow(partial: _Partial) -> list[_Partial]:
        following, *later = charges[len(partial.parent) // 2 + 1]
        shape, room, others = (partial.parent, partial.length), least * (1 - PRECISION), 0.0
        for charge in later:
            others += _insertions(*shape, charge, room - others, True)[0].min()
            if others >= room:
                return []
        bounds, parents, lengths = _insertions(*shape, following, room - others, False)
        bounds, share = np.maximum(bounds + others, partial.bound), partial.share / len(bounds)
        return [
            _Partial(bounds[k], parents[k], lengths[k], share)
            for k in np.flatnonzero(bounds < room)
        ]

    best, least = start, cost(start)
    stack = [_Partial(0.0, np.array([3, 3, 3, -1]), np.ones(4), 1.0)]
    with Progress("branch and bound", 1) as progress:
        while stack and not stop_requested():
            batch, stack[-BATCH:] = stack[-BATCH:], []
            alive = [partial for partial in batch if partial.bound < least * (1 - PRECISION)]
            grown = [child for children in map_threads(grow, alive) for child in children]
            done = sum(partial.share for partial in batch)
            for partial in sorted(grown, key=lambda partial: -partial.bound):
                if len(partial.parent) < 2 * problem.taxa - 2:
                    stack.append(partial)
                    done -= partial.share
                elif partial.bound < least * (1 - PRECISION):
                    tree = Tree(names, partial.parent, partial.length * unit)
                    tree = refit(problem, tree.restricted(problem.names))
                    best, least = min((best, least), (tree, cost(tree)), key=lambda one: one[1])
            progress.advance(max(done, 0), f"error {problem.error(best):.6g}")
    lowest = min([least, *(partial.bound for partial in stack)]) * (1 - PRECISION)
    bound = unit * (typical * lowest) ** (1 / problem.norm)
    return Result(best, {"proved": not stack, "solver_bound": float(bound)})


def _charges(terms: Terms, placed: int, taxa: int) -> list[Terms]:
    """The terms of each taxon not yet placed, as the next leaf, if it has a pair with one that is."""
    low, high = np.sort([terms.first, terms.second], axis=0)
    priced = (low < placed) & (terms.over == terms.under)
    linked = [taxon for taxon in range(placed, taxa) if (priced & (high == taxon)).any()]
    share = np.where(high < placed, 1 / len(linked), 1)
    shared = Terms(
        low,
        high.clip(max=placed),
        terms.target,
        terms.over * share,
        terms.under * share,
        terms.power,
    )
    kept = [(high < placed) | ((high == taxon) & (low < placed)) for taxon in linked]
    return [Terms(*(column[which] for column in shared)) for which in kept]


def _order(problem: Problem, tree: Tree) -> Ints:
    """Taxa that fit badly come early, so that costs rise soon. Each has a pair with an earlier."""
    weights = problem.dense_weights()
    costs = weights * np.abs(tree.path_lengths() - problem.distances) ** problem.norm
    order = [int(costs.sum(axis=1).argmax())]
    while len(order) < problem.taxa:
        gain = np.where(
            weights[order].any(axis=0), costs[order].sum(axis=0) + costs.sum(axis=0) * MIX, -1
        )
        gain[order] = -1
        order.append(int(gain.argmax()))
    return np.array(order)


MIX = 0.2


@kernel
def _insertions(
    parent: Ints, length: Floats, terms: Terms, cutoff: float, least_only: bool
) -> tuple[Floats, Ints, Floats]:
    """Add the next taxon to each branch in turn: the bounds, the trees and their lengths.

    A bound is left unfinished above `cutoff` or, with `least_only`, above another branch's cost.
    """
    branches = len(parent) - 1
    leaf, nodes = len(parent) // 2 + 1, len(parent) + 2
    bounds, parents, lengths = (
        np.empty(branches),
        np.empty((branches, nodes), np.int64),
        np.empty((branches, nodes)),
    )
    above, x, number, start = (
        np.empty(nodes, np.int64),
        np.empty(nodes),
        np.empty(nodes, np.int64),
        np.empty(nodes),
    )
    for branch in range(branches):
        for v in range(branches + 1):
            moved = v + (v >= leaf)
            above[moved], x[moved] = parent[v] + 1 if v < branches else -1, length[v]
        below, joint = branch + (branch >= leaf), nodes - 1
        above[joint], above[below], above[leaf] = above[below], joint, joint
        x[joint] = x[below] = x[leaf] = x[below] / 2
        order = children_first(above, leaf + 1)
        for v in range(nodes):
            number[order[v]] = v
        for v in range(nodes):
            parents[branch, v] = number[above[order[v]]] if v < nodes - 1 else -1
            start[v] = x[order[v]]
        fitted, cost, bounds[branch] = best_lengths(parents[branch], leaf + 1, terms, start, cutoff)
        cutoff = min(cutoff, cost) if least_only else cutoff
        for v in range(nodes):
            lengths[branch, v] = fitted[v]
    return bounds, parents, lengths
