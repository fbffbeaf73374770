"""Fit a tree to a matrix: a method, its polish and the bound."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from treefit.api.problems import Weights, as_power, make_problem
from treefit.methods.registry import METHODS, Method
from treefit.methods.result import Result
from treefit.model.gap import gap
from treefit.model.limits import Limits
from treefit.model.matrix import DistanceMatrix
from treefit.model.problem import Problem
from treefit.model.settings import Polish, Settings, Shape, require_choice
from treefit.model.tree import Tree
from treefit.runtime.errors import InputError, UnsuitedError
from treefit.runtime.memory import require_memory
from treefit.runtime.stopping import stoppable
from treefit.runtime.threads import using_threads

#: Limits on an unrooted tree need the cubic solver for lengths, or HiGHS.
MOST_TAXA_LIMITED = 2_000


@dataclass(frozen=True)
class Fit:
    """A tree, with leaves sorted by name, and how well it fits. None means not computed."""

    tree: Tree
    method: str
    shape: Shape
    norm: float
    error: float | None
    seed: int = 0
    seconds: float = 0.0
    unit: str = ""
    polish: Polish = "none"
    #: "none", "matrix" or a power of the distances, such as "1/D^2".
    weights: str = "none"
    limited: bool = False
    lower_bound: float | None = None
    gap: float | None = None
    #: "interrupt" or "time limit", if the tree is only the best one found until then.
    stopped: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    #: Among the parts of one fit, the first with the lowest rank is the whole's answer.
    rank: tuple[float, float] = (0.0, 0.0)
    #: A named method's own tree, if it was then polished and itself met the limits.
    raw: "Fit | None" = None

    @property
    def interrupted(self) -> bool:
        return self.stopped is not None

    def summary(self) -> dict[str, Any]:
        """Everything but the tree, ready for JSON."""
        return {
            "method": self.method,
            "shape": self.shape,
            "norm": norm_label(self.norm),
            "weights": self.weights,
            "limits": self.limited,
            "polish": self.polish,
            "taxa": self.tree.taxa,
            "unit": self.unit,
            "seed": self.seed,
            "error": self.error,
            "lower_bound": self.lower_bound,
            "gap": self.gap,
            "seconds": round(self.seconds, 3),
            "interrupted": self.interrupted,
            "stopped_by": self.stopped,
            **self.details,
        }


def fit_tree(
    matrix: DistanceMatrix,
    method: str = "best",
    shape: Shape | None = None,
    norm: float = 1,
    polish: Polish | None = None,
    weights: Weights = None,
    limits: Limits | None = None,
    *,
    bound: bool | None = None,
    starts: Mapping[str, Tree] | None = None,
    made: Result | None = None,
    exact: bool = False,
    time_limit: float | None = None,
    threads: int | None = None,
    **choices: Any,
) -> Fit:
    """Fit a tree or an ultrametric. The other keywords are the fields of `Settings`.

    `best` polishes fully and proves a bound; a named method does neither unless asked. `starts`
    gives `best` finished trees in place of its own, and `made` gives a named method its result,
    if that was made in parts. At `time_limit` seconds, or on Ctrl-C, the best tree so far comes
    back marked as `interrupted`. The tree always meets the limits.
    """
    began, settings = time.perf_counter(), Settings(**choices)
    chosen = choose_method(method)
    shape = shape or chosen.shapes[0]
    polish = polish or ("full" if method == "best" else "none")
    bound = method == "best" if bound is None else bound
    check_size(chosen, matrix.taxa)
    _check_choices(chosen, shape, polish, settings, weights is not None, limits is not None)
    if limits is not None and shape == "tree" and matrix.taxa > MOST_TAXA_LIMITED:
        raise UnsuitedError(f"limits on a tree take at most {MOST_TAXA_LIMITED:,} taxa")
    if (exact or starts) and method != "best":
        raise InputError("--exact and starting trees go with --method best")

    def finished(result: Result, polish: Polish) -> Fit:
        tree, seconds = result.tree.tidy(), time.perf_counter() - began
        error, label = problem.error(tree), weights_label(weights)
        fit = Fit(tree, method, problem.shape, problem.norm, error, settings.seed, seconds)
        rank = problem.rank(tree, error)
        return replace(
            fit,
            unit=matrix.unit,
            polish=polish,
            weights=label,
            limited=limits is not None,
            details=result.details,
            rank=rank,
        )

    with using_threads(threads), stoppable(time_limit) as stop:
        problem = make_problem(matrix, shape, norm, weights, limits)
        _refuse_conflicts(problem)
        if exact:
            from treefit.methods.exact import check_suited

            check_suited(problem)
        proven, raw = _bound(problem, settings, time_limit) if bound else None, None
        if method == "best":
            result = _best(problem, settings, starts, proven, exact)
        else:
            own = problem if chosen.constrained else replace(problem, limits=None)
            result = made or chosen.fit(own, settings)
            if polish != "none":
                raw = finished(result, "none") if problem.allows(result.tree) else None
                result = Result(_polished(problem, result, polish, settings), result.details)
        fit = finished(result, polish)
    if not problem.allows(fit.tree):
        hint = "" if polish == "full" else "; try --polish full or --method best"
        raise InputError(f"no {shape} that meets the limits was found{hint}")
    if "solver_bound" in fit.details:
        proven = max(proven or 0.0, fit.details["solver_bound"])
    assert fit.error is not None
    distance = 0.0 if fit.details.get("proved") else gap(fit.error, proven, problem)
    return replace(fit, lower_bound=proven, gap=distance, stopped=stop.cause, raw=raw)


def choose_method(name: str) -> Method:
    """The registry's entry."""
    if name not in METHODS:
        raise InputError(f"there is no method {name!r}; choose from {', '.join(METHODS)}")
    return METHODS[name]


def check_size(method: Method, taxa: int) -> None:
    """Refuse a fit that is too large, before its matrix is made."""
    if not method.max_taxa:
        raise UnsuitedError(f"{method.name} takes points, not distances: add --points")
    way_out = "--method fkw --shape ultrametric needs no matrix"
    if taxa > method.max_taxa:
        larger = [other.name for other in METHODS.values() if taxa <= other.max_taxa]
        raise UnsuitedError(
            f"{method.name} takes at most {method.max_taxa:,} taxa, and the input has {taxa:,}; "
            + (f"these take it: {', '.join(larger)}" if larger else way_out)
        )
    require_memory(method.memory(taxa), f"{method.name} on {taxa:,} taxa", way_out)


def norm_label(norm: float) -> float | str:
    """The norm as JSON can hold it."""
    return "inf" if norm == float("inf") else int(norm) if norm == int(norm) else norm


def weights_label(weights: Weights) -> str:
    """The weights in a word, for summaries and tables."""
    if weights is None:
        return "none"
    return "matrix" if isinstance(weights, DistanceMatrix) else f"1/D^{as_power(weights):g}"


def _check_choices(
    method: Method, shape: Shape, polish: Polish, settings: Settings, weighted: bool, limited: bool
) -> None:
    require_choice("polish", polish, Polish)
    require_choice("shape", shape, Shape)
    if shape not in method.shapes:
        raise UnsuitedError(f"{method.name} only makes the shape {method.shapes[0]}")
    if method.name == "best" and polish != "full":
        raise InputError("best always polishes fully; name a method to get its own tree")
    if settings.objective == "ratio" and (method.name != "lp" or polish != "none"):
        raise UnsuitedError("--objective ratio is for --method lp, without a polish")
    if (weighted or limited) and not method.constrained and polish == "none":
        raise UnsuitedError(
            f"{method.name} cannot honour {'weights' if weighted else 'limits'} itself; "
            "add --polish lengths or full, or use --method best or lp"
        )


# The steps below import what they need, so that a plain NJ fit loads none of it.


def _refuse_conflicts(problem: Problem) -> None:
    if problem.limits is not None:
        from treefit.polish.limits import refuse_conflicts

        refuse_conflicts(problem)


def _bound(problem: Problem, settings: Settings, time_limit: float | None) -> float:
    from treefit.bounds.bounding import lower_bound

    with stoppable(None if time_limit is None else time_limit / 3):
        return lower_bound(problem, settings).value


def _best(
    problem: Problem,
    settings: Settings,
    starts: Mapping[str, Tree] | None,
    bound: float | None,
    exact: bool,
) -> Result:
    from treefit.methods import best

    given = {name: tree.restricted(problem.names) for name, tree in (starts or {}).items()}
    result = best.fit(problem, settings, given, bound)
    if not exact:
        return result
    from treefit.methods.exact import solve

    solved = solve(problem, result.tree, settings)
    return Result(solved.tree, result.details | solved.details)


def _polished(problem: Problem, result: Result, polish: Polish, settings: Settings) -> Tree:
    from treefit.methods.reduction import refit_best
    from treefit.polish import search

    tree = refit_best(problem, replace(result, tree=result.tree.tidy()))
    return search(problem, tree, settings) if polish == "full" else tree
