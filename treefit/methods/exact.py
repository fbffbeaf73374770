"""Optimal trees on a few taxa: branch and bound for trees, the integer program for ultrametrics."""

from treefit.methods.result import Result
from treefit.model.merging import merge_identical
from treefit.model.problem import Problem
from treefit.model.settings import Settings
from treefit.model.tree import Tree
from treefit.runtime.errors import UnsuitedError

MOST_TAXA = {"tree": 20, "ultrametric": 40}


def check_suited(problem: Problem) -> None:
    """Refuse what cannot be solved exactly, before any search."""
    if problem.norm not in ((1, 2) if problem.shape == "tree" else (1,)):
        raise UnsuitedError("--exact takes --norm 1, or --norm 2 for --shape tree")
    taxa, most = merge_identical(problem).problem.taxa, MOST_TAXA[problem.shape]
    if taxa > most:
        raise UnsuitedError(
            f"--exact takes at most {most} distinct taxa for this shape, and the input has "
            f"{taxa:,}; without it the gap still says how near the optimum the tree is"
        )


def solve(problem: Problem, start: Tree, settings: Settings) -> Result:
    """The optimum or, if told to stop, the best tree so far: see `proved` and `solver_bound`."""
    merged = merge_identical(problem)
    if problem.shape == "tree":
        from treefit.methods.branching import branch_and_bound

        result = branch_and_bound(merged.problem, merged.shrink(start))
    else:
        from treefit.methods.lp import exact

        result = exact.solve(merged.problem, merged.shrink(start), settings, None)
    return Result(merged.expand(result.tree), result.details)
