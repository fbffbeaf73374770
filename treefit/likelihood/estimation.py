"""Estimate a model's parameters and a tree's lengths.

The patterns' own slopes give the curvature as well (Berndt, Hall, Hall and Hausman 1974,
"Estimation and inference in nonlinear structural models"), so a few steps are enough.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from treefit.distance.elementary import exp, log
from treefit.likelihood.kernels import LONGEST, products
from treefit.likelihood.pruning import Pruning
from treefit.likelihood.substitution import Substitution
from treefit.model.arrays import Floats
from treefit.runtime.threads import map_threads

#: Parameters move by factors. These are the logs of a probe's factor and of the largest step's.
_PROBE, _LONGEST_STEP = 1e-5, 1.5
_RIDGE, _MOST_STEPS, _MOST_SHORTENINGS = 0.05, 12, 4
_MOST_ROUNDS = 8
_FINE_CATEGORIES, _CLEARLY_BETTER = 16, 2.0
#: With smaller partials, threads would mostly wait for the interpreter.
_BYTES_FOR_THREADS = 2**19

#: Without constant sites, lengths may shrink for ever. They stop at this many changes a site.
_LEAST_TREE_LENGTH = 1e-3


def log_likelihood(tree: Pruning) -> float:
    """The log likelihood of the sites that were seen."""
    logs = _given_seen(tree, tree.pattern_logs(tree.model, 1.0))
    return float((logs * tree.patterns.weights).sum())


def length_factor(tree: Pruning, tolerance: float) -> float:
    """What lengths are multiplied by under a finer gamma distribution, or 1 if that fits no better.

    Where rates vary smoothly, four categories make a divergent tree a tenth or so too long.
    """
    if not tree.model.shape_is_free:
        return 1.0
    model = replace(tree.model, rates_are_free=False, categories=_FINE_CATEGORIES)
    optimise_model(finer := Pruning(tree.patterns, model, tree.links), tolerance)
    better = log_likelihood(finer) > log_likelihood(tree) + _CLEARLY_BETTER
    return finer.size() / tree.size() if better else 1.0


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


def optimise_model(tree: Pruning, tolerance: float) -> None:
    """Optimise the parameters and a common factor of the lengths."""
    model, size = tree.model, tree.size()
    least = _LEAST_TREE_LENGTH if tree.patterns.variable_only else min(size, tree.shortest)
    ranges = [*model.ranges, (least / size, LONGEST * len(tree.links) / size)]
    low, high = np.array([[log(end) for end in ends] for ends in ranges]).T

    def at(point: Floats) -> tuple[Substitution, float]:
        *values, stretch = map(exp, point.tolist())
        return model.with_values(values), stretch

    def logs_at(point: Floats) -> Floats:
        return _given_seen(tree, tree.pattern_logs(*at(point)))

    start = np.clip([*map(log, model.values), 0.0], low, high)
    each = map_threads if tree.ones.nbytes >= _BYTES_FOR_THREADS else map
    tree.set_model(
        *at(_maximise(logs_at, each, tree.patterns.weights, start, low, high, tolerance))
    )
    allow_for_unseen(tree)


def _maximise(
    logs_at: Callable[[Floats], Floats],
    each: Callable[..., Iterable[Floats]],
    weights: Floats,
    point: Floats,
    low: Floats,
    high: Floats,
    tolerance: float,
) -> Floats:
    """The point in a box with the highest weighted sum of logs, by quasi-Newton steps."""
    logs, unit = logs_at(point), np.eye(len(point))
    slope = moved = np.zeros(len(point))
    for _ in range(_MOST_STEPS):
        slopes = (np.array(list(each(logs_at, point + _PROBE * unit))) - logs) / _PROBE
        old_slope, slope = slope, (slopes * weights).sum(axis=1)
        curve = products(slopes * weights, slopes) + _RIDGE * unit
        # The BFGS update makes that curvature agree with the last step's change of slope.
        seen, expected = old_slope - slope, (curve * moved).sum(axis=1)
        if (along := (seen * moved).sum()) > 0:
            curve += np.outer(seen, seen) / along
            curve -= np.outer(expected, expected) / (expected * moved).sum()
        free = np.where(slope > 0, point < high, point > low)
        step = _solve(np.where(np.outer(free, free), curve, unit), slope * free)
        step /= max(1.0, np.abs(step).max() / _LONGEST_STEP)
        for _ in range(_MOST_SHORTENINGS):
            moved = np.clip(point + step, low, high) - point
            gain = (((new_logs := logs_at(point + moved)) - logs) * weights).sum()
            promised = (slope * moved).sum()
            if gain > promised / 4 or promised < tolerance:
                break
            step *= max(0.1, promised / (2 * (promised - gain)))
        if gain > 0:
            point, logs = point + moved, new_logs
        # Steps shrink quickly, so the next would gain a small part of what this one has.
        if gain < 4 * tolerance:
            break
    return point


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


def _solve(matrix: Floats, vector: Floats) -> Floats:
    """Gauss-Jordan elimination of a positive definite system, without LAPACK."""
    rows = np.column_stack([matrix, vector])
    for k in range(len(rows)):
        pivot = rows[k] / rows[k, k]
        rows -= np.outer(rows[:, k], pivot)
        rows[k] = pivot
    return rows[:, -1]
