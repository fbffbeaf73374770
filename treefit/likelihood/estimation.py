"""Estimate a model's parameters and a tree's lengths.

The patterns' own slopes give the curvature as well (Berndt, Hall, Hall and Hausman 1974,
"Estimation and inference in nonlinear structural models"), so a few steps are enough.
"""

import numpy as np

from treefit.distance.elementary import exp, log
from treefit.likelihood.kernels import LONGEST, products
from treefit.likelihood.pruning import Pruning
from treefit.model.arrays import Floats

#: Parameters move by factors. These are the logs of a probe's factor and of the largest step's.
_PROBE, _LONGEST_STEP = 1e-5, 1.5
_RIDGE, _MOST_STEPS, _MOST_HALVINGS = 0.05, 12, 4
_MOST_ROUNDS = 8

#: Without constant sites, lengths may shrink for ever. They stop at this many changes a site.
_LEAST_TREE_LENGTH = 1e-3


def log_likelihood(tree: Pruning) -> float:
    """The log likelihood of the sites that were seen."""
    return _weighted(tree, _pattern_logs(tree))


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


def optimise_model(tree: Pruning, tolerance: float) -> float:
    """Optimise the parameters and a common factor of the lengths. Returns the log likelihood."""
    model, links = tree.model, tree.links
    size = sum(links[u][v] for u, v in tree.branches())
    least = _LEAST_TREE_LENGTH if tree.patterns.variable_only else min(size, tree.shortest)
    ranges = [*model.ranges, (least / size, LONGEST * len(links) / size)]
    low, high = np.array([[log(end) for end in ends] for ends in ranges]).T

    def logs_at(point: Floats) -> Floats:
        *values, stretch = map(exp, point.tolist())
        tree.links = links
        tree.set_model(model.with_values(values), stretch)
        return _pattern_logs(tree)

    point = np.clip([*map(log, model.values), 0.0], low, high)
    value = _weighted(tree, logs := logs_at(point))
    for _ in range(_MOST_STEPS):
        slopes = np.array([logs_at(point + probe) - logs for probe in _PROBE * np.eye(len(point))])
        slopes /= _PROBE
        weighted = slopes * tree.patterns.weights
        slope = weighted.sum(axis=1)
        free = np.where(slope > 0, point < high, point > low)
        curve = products(weighted, slopes) * np.outer(free, free) + _RIDGE * np.eye(len(point))
        step = _solve(curve, slope * free)
        step /= max(1.0, np.abs(step).max() / _LONGEST_STEP)
        before = value
        for _ in range(_MOST_HALVINGS):
            trial = np.clip(point + step, low, high)
            if (found := _weighted(tree, new_logs := logs_at(trial))) > value:
                point, value, logs = trial, found, new_logs
                break
            step /= 3
        if value - before < tolerance:
            break
    if logs is not new_logs:
        logs_at(point)
    allow_for_unseen(tree)
    return value


def allow_for_unseen(tree: Pruning) -> None:
    """For variable sites only, count the constant sites that the tree expects beside them.

    The likelihood of all those sites then has the same slopes as that of the sites seen.
    """
    if tree.patterns.variable_only:
        weights, constant = tree.patterns.weights.copy(), _constant(tree, tree.evaluate()[1])
        weights[: len(constant)] = weights.sum() * constant / (1 - constant.sum())
        tree.set_weights(weights)


def _pattern_logs(tree: Pruning) -> Floats:
    """For variable sites only, each is given that the site varies.

    Lewis 2001, "A likelihood approach to estimating phylogeny from discrete morphological
    character data".
    """
    logs = tree.evaluate()[1]
    return logs - log(1 - _constant(tree, logs).sum()) if tree.patterns.variable_only else logs


def _constant(tree: Pruning, logs: Floats) -> Floats:
    return np.array([exp(value) for value in logs[: tree.patterns.states].tolist()])


def _weighted(tree: Pruning, logs: Floats) -> float:
    return float((logs * tree.patterns.weights).sum())


def _solve(matrix: Floats, vector: Floats) -> Floats:
    """Gauss-Jordan elimination of a positive definite system, without LAPACK."""
    rows = np.column_stack([matrix, vector])
    for k in range(len(rows)):
        pivot = rows[k] / rows[k, k]
        rows -= np.outer(rows[:, k], pivot)
        rows[k] = pivot
    return rows[:, -1]
