"""Average linkage."""

from treefit.methods.result import Result
from treefit.model.problem import Problem
from treefit.model.settings import Settings
from treefit.model.tree import Tree


def fit(problem: Problem, settings: Settings) -> Result:
    """UPGMA (Sokal and Michener 1958) by SciPy's nearest-neighbour chain, in O(n^2)."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    merges = linkage(squareform(problem.distances, checks=False), "average")
    return Result(Tree.from_linkage(merges, problem.names))
