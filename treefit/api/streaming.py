"""Fit and score without a matrix: from points, or straight from a packed alignment."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from treefit.api.fitting import fit_and_finish
from treefit.api.problems import Constraints
from treefit.api.request import Request, requested
from treefit.api.result import Fit
from treefit.evaluate.scores import error_in_norm, score
from treefit.methods.result import Result
from treefit.model.dataset import Dataset
from treefit.model.names import name_order
from treefit.model.points import Points
from treefit.model.quality import Quality
from treefit.model.settings import Settings
from treefit.model.tree import Tree
from treefit.runtime.errors import InputError, UnsuitedError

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
    """Fit an ultrametric to points in rows. The other keywords are the flags of `treefit fit`.

    Leaf i is row i, so `fit.tree.to_linkage()` numbers the points as SciPy would.
    """
    points = Points(array, names)
    if points.taxa < 2:
        raise InputError("a tree needs at least two taxa")
    dataset = Dataset("points", "", points, Quality.unchecked(points.names))
    settings = Settings(method=method, norm=norm, threads=threads, **choices)
    request = requested(dataset, settings, Constraints.read(settings, points.names))
    if not request.streams:
        raise UnsuitedError(f"{method} needs a matrix; without one, choose fkw or euclidean")
    found = fit_and_finish(request)
    return replace(found, tree=found.tree.restricted(points.names))


def fit_streaming(request: Request) -> Fit:
    """Fit in O(n) memory, with leaves sorted by name.

    Above `MOST_POINTS_SCORED` taxa, only `fkw`'s own tree gets an error.
    """
    began, dataset, settings = time.perf_counter(), request.dataset, request.settings
    name, norm = request.method.name, float(settings.norm)
    result = _lowest_start(request) if name == "best" else _ultrametric(request)
    tree, error, details = result.tree.tidy(), None, result.details | {"distortion": None}
    if name == "fkw" or tree.taxa <= MOST_POINTS_SCORED:
        scores = score(tree, dataset.distances)
        error = error_in_norm(tree, dataset.distances, norm, scores)
        details |= {key: scores[key] for key in ("distortion", "undefined_pairs")}
    else:
        log.info("the error needs every pair, so it is left out; `treefit score` computes it")
    seconds = time.perf_counter() - began
    return Fit(
        tree,
        name,
        request.shape,
        norm,
        error,
        settings.seed,
        seconds,
        dataset.unit,
        details=details,
    )


def _ultrametric(request: Request) -> Result:
    source, settings = request.dataset.distances, request.settings
    order = name_order(source.names)
    if request.method.needs == "distances":
        from treefit.methods import fkw

        return Result(fkw.fit_ultrametric(source, float(settings.norm), order))
    from treefit.methods import euclidean

    points = request.dataset.source
    assert isinstance(points, Points)
    return euclidean.fit_ultrametric(
        points.values[order], [points.names[k] for k in order], settings
    )


def _lowest_start(request: Request) -> Result:
    source, starts = request.dataset.distances, request.starts

    def error(tree: Tree) -> float:
        return error_in_norm(tree, source, request.settings.norm, score(tree, source))

    name = min(starts, key=lambda name: error(starts[name]) if len(starts) > 1 else 0)
    return Result(starts[name], {"start": name, "starts": list(starts)})
