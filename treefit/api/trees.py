"""Compare and root trees that are in files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from treefit.evaluate.compare import compare_trees
from treefit.evaluate.rooting import Rooting
from treefit.formats.output import protect_inputs
from treefit.formats.text import blaming
from treefit.formats.trees import read_trees, write_trees
from treefit.model.tree import Tree
from treefit.runtime.errors import InputError


def compare_files(paths: Sequence[Path]) -> list[dict[str, Any]]:
    """Compare every tree with every other. The k-th of a file's several is called FILE:k."""
    trees: dict[str, Tree] = {}
    for path in paths:
        found = read_trees(path)
        for number, tree in enumerate(found, start=1):
            label = f"{path}:{number}" if len(found) > 1 else str(path)
            while label in trees:
                label += " (again)"
            trees[label] = tree
    if len(trees) < 2:
        raise InputError(f"{paths[0]}: holds one tree; name another to compare it with")
    return compare_trees(trees)


def root_file(path: Path, output: Path, rooting: Rooting) -> None:
    """Root each tree in a file."""
    protect_inputs([output], [path])
    with blaming(path):
        trees = [rooting.apply(tree) for tree in read_trees(path)]
    write_trees(trees, output)
