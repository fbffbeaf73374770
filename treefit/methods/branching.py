"""The best tree by branch and bound, adding one taxon at a time.

A tree that grows from a partial one costs at least what the partial tree's best lengths do on its
own pairs, plus what quartets prove of the other pairs.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treefit.bounds.quartet_rows import loads_of, rows_of
from treefit.bounds.quartets import quartet_duals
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
#: The share of the placed pairs' weights that quartets may use, and the rounds that they get.
LENT, ROUNDS = 0.6, 40


class _Partial(NamedTuple):
    bound: float
    parent: Ints
    length: Floats
    #: Its share of all topologies.
    share: float


def branch_and_bound(problem: Problem, start: Tree) -> Result:
    """The time is exponential, and least when the distances are nearly a tree's."""
    start = refit(problem, start)
    if not problem.allows(start):  # With no cost to beat, nothing could be ruled out.
        return Result(start)
    if problem.taxa <= 3 or problem.rank(start) <= (0, EXACT * problem.magnitude()):
        return Result(start, {"proved": True, "solver_bound": 0.0})
    unit = residual_unit(problem, start)
    ordered, typical = _ordered(problem, start, unit)
    stages = {taxa: _stage(ordered, taxa) for taxa in range(4, problem.taxa + 1)}

    def cost(tree: Tree) -> float:
        broken = not problem.allows(tree)
        return np.inf if broken else float((problem.error(tree) / unit) ** problem.norm / typical)

    def grow(partial: _Partial) -> list[_Partial]:
        terms, rest = stages[len(partial.parent) // 2 + 2]
        bounds, parents, lengths = _insertions(partial.parent, partial.length, terms, cutoff - rest)
        bounds, share = np.maximum(bounds + rest, partial.bound), partial.share / len(bounds)
        hopeful = np.flatnonzero(bounds < cutoff)
        return [_Partial(bounds[k], parents[k], lengths[k], share) for k in hopeful]

    best, cutoff = start, cost(start) * (1 - PRECISION)
    stack = [_Partial(0.0, np.array([3, 3, 3, -1]), np.ones(4), 1.0)]
    with Progress("branch and bound", 1) as progress:
        while stack and not stop_requested():
            batch, stack[-BATCH:] = stack[-BATCH:], []
            alive = [partial for partial in batch if partial.bound < cutoff]
            grown = [child for children in map_threads(grow, alive) for child in children]
            done = sum(partial.share for partial in batch)
            for partial in sorted(grown, key=lambda partial: -partial.bound):
                if len(partial.parent) < 2 * problem.taxa - 2:
                    stack.append(partial)
                    done -= partial.share
                elif partial.bound < cutoff:
                    tree = Tree(ordered.names, partial.parent, partial.length * unit)
                    tree = refit(problem, tree.restricted(problem.names))
                    if cost(tree) < cutoff:
                        best, cutoff = tree, cost(tree) * (1 - PRECISION)
            progress.advance(max(done, 0), f"error {problem.error(best):.6g}")
    lowest = min([cutoff, *(partial.bound for partial in stack)]) * (1 - PRECISION)
    bound = unit * (typical * lowest) ** (1 / problem.norm)
    return Result(best, {"proved": not stack, "solver_bound": float(bound)})


def _ordered(problem: Problem, tree: Tree, unit: float) -> tuple[Problem, float]:
    """The problem in `unit`s with its taxa in the order of adding, and the weight that became 1.

    Taxa that fit badly come early, so that costs rise soon. Each has a pair with an earlier one.
    """
    weights, limits = problem.dense_weights(), problem.limits
    misfit = (weights * np.abs(tree.path_lengths() - problem.distances) ** problem.norm).sum(axis=0)
    order = [int(misfit.argmax())]
    while len(order) < problem.taxa:
        misfit[order] = -1
        order.append(int(np.where(weights[order].any(axis=0), misfit, -1).argmax()))
    if limits is not None:
        limits = replace(limits, lower=limits.lower / unit, upper=limits.upper / unit)
        limits = limits.renumbered(np.argsort(order))
    cells, typical = np.ix_(order, order), float(weights[weights > 0].mean())
    names = tuple(problem.names[taxon] for taxon in order)
    distances, weights = problem.distances[cells] / unit, weights[cells] / typical
    return Problem(names, distances, "tree", problem.norm, weights, limits), typical


def _stage(problem: Problem, placed: int) -> tuple[Terms, float]:
    """The prices of the pairs among the first taxa, and a bound on the cost that they leave out.

    Under l1 the quartets may borrow from those prices: a load comes off its pair's price, on its
    own side only. That lets in the many quartets with two or three of the first taxa.
    """
    weights, lent = problem.dense_weights().copy(), LENT * (problem.norm == 1)
    weights[:placed, :placed] *= lent
    duals = quartet_duals(replace(problem, weights=weights), ROUNDS, np.random.default_rng(0))
    terms = price_terms(problem, 1.0)
    among = np.maximum(terms.first, terms.second) < placed
    terms = Terms._make(column[among] for column in terms)
    if not lent:
        return terms, duals.bound**problem.norm
    outside = duals.quartets.max(axis=1) >= placed
    rows, values = rows_of(duals.quartets[outside], problem.distances), duals.values[outside]
    loads = loads_of(rows, values, 2 * problem.taxa**2).reshape(problem.taxa, problem.taxa, 2)
    priced = slice(np.count_nonzero(weights[:placed, :placed]) // 2)
    terms.over[priced] -= loads[terms.first[priced], terms.second[priced], 0]
    terms.under[priced] -= loads[terms.first[priced], terms.second[priced], 1]
    return terms, float((values * rows.need).sum())


@kernel
def _insertions(
    parent: Ints, length: Floats, terms: Terms, cutoff: float
) -> tuple[Floats, Ints, Floats]:
    """Add the next taxon to each branch in turn: the bounds, the trees and their lengths."""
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
        fitted, _, bounds[branch] = best_lengths(parents[branch], leaf + 1, terms, start, cutoff)
        for v in range(nodes):
            lengths[branch, v] = fitted[v]
    return bounds, parents, lengths
