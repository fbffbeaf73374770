"""Root, compare and score Trees, DendroPy trees, or trees in files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from treefit.api.data import as_dataset
from treefit.evaluate import compare
from treefit.evaluate.rooting import Rooting
from treefit.evaluate.scores import score
from treefit.formats.trees import as_tree
from treefit.model.dataset import Dataset
from treefit.model.names import respell
from treefit.model.settings import Settings
from treefit.model.tree import Tree
from treefit.runtime.threads import using_threads


def root_tree(
    tree: Any,
    outgroup: str | Sequence[str] = (),
    *,
    midpoint: bool = False,
    ladderize: bool = False,
) -> Tree:
    """Root on an outgroup or at the midpoint, as `treefit root` does, keeping labels and values."""
    names = [outgroup] if isinstance(outgroup, str) else list(outgroup)
    return Rooting(names, midpoint, ladderize).apply(as_tree(tree))


def compare_trees(first: Any, second: Any) -> dict[str, Any]:
    """The measures of `treefit compare` between two trees, on the taxa that they share."""
    (row,) = compare.compare_trees({"the first tree": first, "the second tree": second})
    return {column: value for column, value in row.items() if column not in ("a", "b")}


def score_tree(tree: Any, data: Any, **choices: Any) -> dict[str, Any]:
    """How well a tree fits an alignment, a matrix or a file, as `treefit score` says.

    The other keywords are the settings for reading an input.
    """
    tree, settings = as_tree(tree), Settings(**choices)
    with using_threads(settings.threads):
        dataset = as_dataset(data, settings)
        scores = score(tree, dataset.distances) | {"unit": dataset.unit}
        return scores | {"log_likelihood": likelihoods(dataset, [tree])[0]}


def likelihoods(dataset: Dataset, trees: Sequence[Tree]) -> list[float | None]:
    """None without sites, and for a tree that lacks taxa, whose value would compare with none."""
    if not dataset.sites:
        return [None] * len(trees)
    from treefit.methods.likelihood import log_likelihoods

    trees = [replace(tree, names=respell(tree.names, dataset.names)) for tree in trees]
    whole = [tree for tree in trees if {*tree.names} >= {*dataset.names}]
    values = dict(zip(whole, log_likelihoods(dataset.sites, whole), strict=True))
    return [values.get(tree) for tree in trees]
