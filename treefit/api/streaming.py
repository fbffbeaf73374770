"""Fit and score without a matrix: from points, or straight from a packed alignment."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from treefit.api.fitting import Fit, choose_method
from treefit.api.inputs import InputOptions, load_source
from treefit.evaluate.scores import error_in_norm, score
from treefit.formats.points import read_points
from treefit.formats.text import blaming
from treefit.formats.trees import read_tree
from treefit.methods import euclidean, fkw
from treefit.methods.result import Result
from treefit.model.points import Points
from treefit.model.settings import Settings
from treefit.model.source import DistanceSource
from treefit.runtime.errors import InputError, UnsuitedError
from treefit.runtime.threads import using_threads

log = logging.getLogger(__name__)

#: Scoring is quadratic, so above this it would take far longer than `euclidean` itself.
MOST_POINTS_SCORED = 20_000


def fit_points(
    array: ArrayLike,
    method: str = "euclidean",
    names: Sequence[str] | None = None,
    norm: float = 1,
    threads: int | None = None,
    **choices: Any,
) -> Fit:
    """Fit an ultrametric to points in rows. The other keywords are the fields of `Settings`.

    Leaf i is row i, so `fit.tree.to_linkage()` numbers the points as SciPy would.
    """
    points = Points(array, names)
    fit = fit_source(points, method, norm, threads, **choices)
    return replace(fit, tree=fit.tree.restricted(points.names))


def fit_source(
    source: DistanceSource,
    method: str = "fkw",
    norm: float = 1,
    threads: int | None = None,
    **choices: Any,
) -> Fit:
    """Fit an ultrametric in O(n) memory, with leaves sorted by name.

    The error of `euclidean` is None above `MOST_POINTS_SCORED` points.
    """
    began, settings, norm = time.perf_counter(), Settings(**choices), float(norm)
    _check_choices(source, method, norm)
    order = np.array(sorted(range(len(source.names)), key=source.names.__getitem__))
    with using_threads(threads):
        if method == "fkw":
            result = Result(fkw.fit_ultrametric(source, norm, order))
        elif isinstance(source, Points):
            names = [source.names[point] for point in order]
            result = euclidean.fit_ultrametric(source.values[order], names, settings)
        else:
            raise UnsuitedError(f"{method} takes points, not distances: add --points")
        tree, error, details = result.tree.tidy(), None, result.details | {"distortion": None}
        if method == "fkw" or tree.taxa <= MOST_POINTS_SCORED:
            scores = score(tree, source)
            error = error_in_norm(tree, source, norm, scores)
            details |= {key: scores[key] for key in ("distortion", "undefined_pairs")}
        else:
            log.info("the error needs every pair, so it is left out; `treefit score` computes it")
    seconds = time.perf_counter() - began
    return Fit(
        tree,
        method,
        "ultrametric",
        norm,
        error,
        settings.seed,
        seconds,
        source.unit,
        details=details,
    )


def score_file(
    tree_path: Path, path: Path, options: InputOptions, points: bool, threads: int | None = None
) -> dict[str, Any]:
    """The scores of a tree against an alignment, a matrix or points."""
    tree = read_tree(tree_path)
    with blaming(path):
        source = Points(*read_points(path)) if points else load_source(path, options)
    with blaming(tree_path), using_threads(threads):
        return score(tree, source) | {"unit": source.unit}


def _check_choices(source: DistanceSource, method: str, norm: float) -> None:
    if not choose_method(method).streams:
        raise UnsuitedError(f"{method} needs a matrix; without one, choose fkw or euclidean")
    if not norm >= 1:
        raise InputError(f"the norm must be at least 1, or inf, not {norm}")
    if len(source.names) < 2:
        raise InputError("a tree needs at least two taxa")
