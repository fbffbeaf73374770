"""What `treefit fit` does with a file: choose the way to fit it, finish the tree, and save it."""

import logging
from dataclasses import fields, replace
from decimal import ROUND_FLOOR, Context
from pathlib import Path
from typing import Any

import numpy as np

from treefit.api.finishing import Finishing, check_finishing, finish_tree
from treefit.api.fitting import Fit, check_size, choose_method, fit_tree
from treefit.api.inputs import InputOptions, load_source
from treefit.api.problems import as_matrix, make_problem
from treefit.evaluate.checks import undefined_pairs
from treefit.evaluate.diagnostics import diagnose
from treefit.formats.output import whole_file
from treefit.formats.points import read_points
from treefit.formats.text import blaming
from treefit.model.gap import percent
from treefit.model.points import Points
from treefit.model.settings import Settings
from treefit.model.source import DistanceSource
from treefit.model.tree import Tree
from treefit.runtime.errors import InputError
from treefit.runtime.stopping import stoppable
from treefit.runtime.threads import using_threads

log = logging.getLogger(__name__)

#: Residuals are listed in the summary up to this many taxa, since they take a pass over all pairs.
MOST_TAXA_DIAGNOSED = 20_000
_NEEDING_A_MATRIX = "weights", "limits", "bound", "exact"
_SETTINGS = [field.name for field in fields(Settings) if field.name != "part"]


def open_source(path: Path, reading: InputOptions, points: bool) -> DistanceSource:
    """An input's distances, not yet computed."""
    with blaming(path):
        return Points(*read_points(path)) if points else load_source(path, reading)


def fit_input(
    source: DistanceSource,
    finishing: Finishing,
    linkage: bool,
    detailed: bool,
    mps: Path | None,
    **choices: Any,
) -> Fit:
    """Fit as `fit_tree` would with these keywords, but without a matrix where none is needed.

    `linkage` says that a linkage array is wanted, and `detailed` asks for the largest residuals.
    """
    points = isinstance(source, Points)
    method = choose_method(choices["method"] or ("euclidean" if points else "best"))
    implied = "ultrametric" if points and "ultrametric" in method.shapes else method.shapes[0]
    choices |= {"method": method.name, "shape": choices["shape"] or implied}
    check_finishing(finishing, source, choices["shape"])
    if linkage and choices["shape"] != "ultrametric":
        raise InputError("--linkage needs --shape ultrametric")
    if mps and method.name != "lp":
        raise InputError("--mps needs --method lp")

    with using_threads(choices["threads"]):
        fit = _fit(source, choices)
        if mps:
            _export(source, fit, choices, mps)
        fit = _finished(fit, source, finishing, choices)
        tree, details = fit.tree, fit.details
        if tree.taxa <= MOST_TAXA_DIAGNOSED:
            undefined = None if points else undefined_pairs(source)
            if undefined and undefined.count:
                log.warning(undefined.note())
            details = details | {"undefined_pairs": undefined.count if undefined else 0}
            if detailed or (undefined and undefined.saturated):
                details |= diagnose(tree, source).summary()
    return replace(fit, details=details)


def _finished(
    fit: Fit, source: DistanceSource, finishing: Finishing, choices: dict[str, Any]
) -> Fit:
    """With its support and root. A fit or a bootstrap that is stopped early gives no support."""

    def build(matrix: DistanceSource) -> Tree:
        return _fit(matrix, choices | {"bound": False, "time_limit": None}).tree

    if fit.interrupted:
        finishing = replace(finishing, bootstrap=0, transfer=False)
    with stoppable(choices["time_limit"] and choices["time_limit"] - fit.seconds) as stop:
        try:
            tree, entries = finish_tree(fit.tree, finishing, source, build, fit.seed)
            return replace(fit, tree=tree, details=fit.details | entries)
        except KeyboardInterrupt:
            fit = replace(fit, stopped=stop.cause or "interrupt")
    log.warning("the bootstrap was stopped, so the tree has no support")
    return _finished(fit, source, finishing, choices)


def _fit(source: DistanceSource, choices: dict[str, Any]) -> Fit:
    method = choose_method(choices["method"])
    extras = [name for name in _NEEDING_A_MATRIX if choices[name]]
    extras += ["polish"] * (choices["polish"] not in (None, "none"))
    extras += ["objective"] * (choices["objective"] != "additive")
    extras += ["shape tree"] * (choices["shape"] == "tree")
    if method.streams and not extras:
        from treefit.api.streaming import fit_source

        settings = {name: choices[name] for name in _SETTINGS}
        return fit_source(source, method.name, choices["norm"], **settings)
    if isinstance(source, Points) and not method.max_taxa:
        raise InputError(f"{method.name} takes no --{extras[0].replace('_', '-')}")
    check_size(method, len(source.names))
    return fit_tree(as_matrix(source), **choices)


def _export(source: DistanceSource, fit: Fit, choices: dict[str, Any], path: Path) -> None:
    from treefit.methods.lp.export import write_mps

    knowledge = choices["weights"], choices["limits"]
    problem = make_problem(as_matrix(source), fit.shape, fit.norm, *knowledge)
    settings = Settings(**{name: choices[name] for name in _SETTINGS})
    write_mps(problem, settings, path, fit.details.get("root"))


def save_linkage(fit: Fit, names: tuple[str, ...], path: Path) -> None:
    """Write an ultrametric as a SciPy linkage that numbers the taxa as the input does."""
    with whole_file(path) as scratch, scratch.open("wb") as file:
        np.save(file, fit.tree.restricted(names).to_linkage())


def caveat(fit: Fit) -> str:
    """The comment that marks an unfinished tree in its file."""
    return f"interrupted ({fit.stopped}): the best tree so far" if fit.interrupted else ""


def verdict(fit: Fit) -> str:
    """The outcome in a sentence."""
    taxa, norm = f"{fit.tree.taxa:,} taxa", "l-infinity" if fit.norm == np.inf else f"l{fit.norm:g}"
    parts = [
        f"{fit.method}: {taxa}" + ("" if fit.error is None else f", {norm} error {fit.error:.6g}")
    ]
    if fit.details.get("proved"):
        parts.append("the optimum, as proved by the solver")
    elif fit.gap == 0:
        parts.append("an exact fit")
    elif fit.lower_bound is not None:
        gap = "" if fit.gap is None else f" (gap {percent(fit.gap)})"
        within = " within the limits" if fit.limited else ""
        parts.append(f"no {fit.shape}{within} can go below {_rounded_down(fit.lower_bound)}{gap}")
    return "; ".join(filter(None, [*parts, caveat(fit)]))


def _rounded_down(bound: float) -> str:
    return f"{float(Context(6, ROUND_FLOOR).create_decimal(bound)):.6g}"
