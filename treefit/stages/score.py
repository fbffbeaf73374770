"""How well trees fit an input."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from treefit.evaluate.scores import score as score_tree
from treefit.formats.text import blaming
from treefit.formats.trees import read_tree
from treefit.model.dataset import Dataset
from treefit.model.names import respell
from treefit.model.settings import Settings
from treefit.model.tree import Tree
from treefit.runtime.threads import using_threads
from treefit.stages.files import open_input, protect, put_json
from treefit.stages.trees import is_empty


def score(
    settings: Settings,
    trees: Sequence[Path],
    output: Path | None = None,
    distances: Path | None = None,
) -> None:
    """Put out one tree's scores, or several trees' by the names of their files."""
    protect([output], settings, *trees, distances)
    read = {path: read_tree(path) for path in trees if len(trees) == 1 or not is_empty(path)}
    dataset, scores = open_input(settings, distances), {}
    with using_threads(settings.threads):
        for path, tree in read.items():
            with blaming(path):
                scores[str(path)] = score_tree(tree, dataset.distances) | {"unit": dataset.unit}
        for entries, value in zip(scores.values(), _likelihoods(dataset, read), strict=True):
            entries["log_likelihood"] = value
    put_json(scores if len(trees) > 1 else scores[str(trees[0])], output)


def _likelihoods(dataset: Dataset, trees: dict[Path, Tree]) -> list[float | None]:
    """None for a tree that lacks some taxa, since its value would not compare with the others'."""
    if not dataset.sites:
        return [None] * len(trees)
    from treefit.methods.likelihood import log_likelihoods

    named = {
        path: replace(tree, names=tuple(respell(tree.names, dataset.names)))
        for path, tree in trees.items()
    }
    whole = {path: tree for path, tree in named.items() if {*tree.names} >= {*dataset.names}}
    values = dict(zip(whole, log_likelihoods(dataset.sites, list(whole.values())), strict=True))
    return [values.get(path) for path in trees]
