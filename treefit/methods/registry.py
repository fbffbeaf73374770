"""Every method, a line each. The command line, the config check and the workflow read this.

Method NAME lives in `treefit.methods.NAME`, as `fit(problem, settings) -> Result`.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from treefit.model.settings import Settings, Shape

if TYPE_CHECKING:
    from treefit.methods.result import Result
    from treefit.model.problem import Problem

BOTH: tuple[Shape, ...] = ("tree", "ultrametric")
TREE: tuple[Shape, ...] = ("tree",)
ULTRAMETRIC: tuple[Shape, ...] = ("ultrametric",)


@dataclass(frozen=True)
class Method:
    """What a method makes and takes. Its first shape is its default."""

    name: str
    title: str
    shapes: tuple[Shape, ...]
    #: The most taxa that it takes from a matrix.
    max_taxa: int
    #: Whether it honours a user's weights and limits before any polish.
    constrained: bool = False
    #: Whether it also runs without a matrix, through `treefit.api.streaming`.
    streams: bool = False

    def fit(self, problem: "Problem", settings: Settings) -> "Result":
        result: Result = import_module(f"treefit.methods.{self.name}").fit(problem, settings)
        return result


METHODS = {
    method.name: method
    for method in (
        Method("best", "the lowest error from every start", BOTH, 20_000, constrained=True),
        Method("robust", "robust estimate of history", TREE, 20_000),
        Method("lp", "Ailon-Charikar LP with region growing", BOTH, 300, constrained=True),
        Method("pivot", "Ailon-Charikar pivot", BOTH, 20_000),
        Method("fkw", "Farach-Kannan-Warnow", BOTH, 50_000, streams=True),
        Method("euclidean", "subquadratic Farach-Kannan-Warnow", ULTRAMETRIC, 0, streams=True),
        Method("nj", "neighbour joining", TREE, 50_000),
        Method("bme", "balanced minimum evolution", TREE, 30_000),
        Method("upgma", "average linkage", ULTRAMETRIC, 50_000),
    )
}
