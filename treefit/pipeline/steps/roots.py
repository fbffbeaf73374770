"""A method's roots, fitted in shares and joined as if one job had tried them all."""

from dataclasses import replace

import numpy as np

from treefit.api.problems import make_problem
from treefit.formats.binary import read_binary
from treefit.methods.reduction import Reduced
from treefit.methods.registry import METHODS
from treefit.model.settings import Settings
from treefit.model.tree import Tree
from treefit.pipeline.folder import Record
from treefit.pipeline.steps.loading import problem
from treefit.pipeline.steps.task import Task
from treefit.runtime.errors import InputError


def fit_part(task: Task) -> Record:
    """Keep every root's tree, as the polish may prefer any, in arrays that keep its numbering."""
    settings, method = task.settings, METHODS[task.settings["method"]]
    matrix = read_binary(task.folder.matrix)
    posed = make_problem(matrix, **problem(settings, matrix.names))
    posed = posed if method.constrained else replace(posed, limits=None)
    try:
        result = method.fit(posed, Settings(**settings["options"], part=tuple(settings["part"])))
    except InputError as reason:
        # `fit` then runs the method whole if no share has a tree, and so meets the cause itself.
        return {"state": "skipped", "reason": str(reason), "roots": []}
    trees = result.tree, *(result.rivals if isinstance(result, Reduced) else ())
    roots = [
        {"rank": posed.rank(tree), "parent": tree.parent.tolist(), "length": tree.length.tolist()}
        for tree in trees
    ]
    return {"names": posed.names, "details": result.details, "roots": roots}


def joined(task: Task) -> Reduced | None:
    """The parts' trees from the lowest error up. Where parts outnumber roots, some are repeats."""
    parts = (part for part in task.parts(f"fit_part.{task.settings['method']}") if part["roots"])
    distinct = {part["details"].get("root"): part for part in parts}.values()
    ranked = sorted(
        ((root, part) for part in distinct for root in part["roots"]),
        key=lambda pair: pair[0]["rank"],
    )
    trees = [
        Tree(tuple(part["names"]), np.array(root["parent"]), np.array(root["length"]))
        for root, part in ranked
    ]
    return Reduced(trees[0], ranked[0][1]["details"], tuple(trees[1:])) if trees else None
