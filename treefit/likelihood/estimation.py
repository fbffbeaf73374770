"""Estimate a model's parameters and a tree's lengths."""

import numpy as np

from treefit.distance.elementary import exp, log
from treefit.likelihood.kernels import LONGEST
from treefit.likelihood.maximising import maximise
from treefit.likelihood.pruning import Pruning
from treefit.likelihood.substitution import Substitution
from treefit.model.arrays import Floats
from treefit.runtime.threads import map_threads

_MOST_ROUNDS = 8

#: Without constant sites, lengths may shrink for ever. They stop at this many changes a site.
_LEAST_TREE_LENGTH = 1e-3


def log_likelihood(tree: Pruning) -> float:
    """The log likelihood of the sites that were seen."""
    logs = _given_seen(tree, tree.pattern_logs(tree.model, 1.0))
    return float((logs * tree.patterns.weights).sum())


def optimise(tree: Pruning, tolerance: float) -> float:
    """Optimise lengths and parameters in turn, until a round gains less than the tolerance."""
    value = -np.inf
    for _ in range(_MOST_ROUNDS):
        before = value
        optimise_model(tree, tolerance)
        tree.optimise_lengths(tolerance, 2)
        if (value := log_likelihood(tree)) - before < tolerance:
            break
    return value


def optimise_model(tree: Pruning, tolerance: float, scale_only: bool = False) -> None:
    """Optimise the parameters and a common factor of the lengths, or that factor alone."""
    model, size = tree.model, tree.size()
    least = _LEAST_TREE_LENGTH if tree.patterns.variable_only else min(size, tree.shortest)
    ranges = [*model.ranges * (not scale_only), (least / size, LONGEST * len(tree.links) / size)]

    def changed(values: list[float]) -> tuple[Substitution, float]:
        return model if scale_only else model.with_values(values[:-1]), values[-1]

    def logs_at(values: list[float]) -> Floats:
        return _given_seen(tree, tree.pattern_logs(*changed(values)))

    start, each = [*model.values * (not scale_only), 1.0], map_threads if tree.is_wide else map
    best = maximise(logs_at, tree.patterns.weights, start, ranges, tolerance, each)
    tree.set_model(*changed(best))
    allow_for_unseen(tree)


def allow_for_unseen(tree: Pruning) -> None:
    """For variable sites only, count the constant sites that the tree expects beside them.

    The likelihood of all those sites then has the same slopes as that of the sites seen.
    """
    if tree.patterns.variable_only:
        weights, constant = tree.patterns.weights.copy(), _constant(tree, tree.evaluate()[1])
        weights[: len(constant)] = weights.sum() * constant / (1 - constant.sum())
        tree.set_weights(weights)


def _given_seen(tree: Pruning, logs: Floats) -> Floats:
    """For variable sites only, each pattern's log likelihood given that the site varies.

    Lewis 2001, "A likelihood approach to estimating phylogeny from discrete morphological
    character data".
    """
    return logs - log(1 - _constant(tree, logs).sum()) if tree.patterns.variable_only else logs


def _constant(tree: Pruning, logs: Floats) -> Floats:
    return np.array([exp(value) for value in logs[: tree.patterns.states].tolist()])
