"""One tree from many."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from treefit.evaluate.consensus.majority import majority_tree
from treefit.evaluate.consensus.median import is_ultrametric, median_tree
from treefit.formats.trees import read_trees
from treefit.model.names import listing, respell
from treefit.model.settings import Effort, Settings, Shape, require_choice
from treefit.model.tree import Tree
from treefit.runtime.errors import InputError
from treefit.runtime.threads import using_threads

Rule = Literal["median", "majority"]


@dataclass(frozen=True, eq=False)
class Consensus:
    """The error is the sum of the l1 distances to the inputs. Majority rule has none."""

    tree: Tree
    method: Rule
    shape: Shape
    trees: int
    error: float | None = None
    lower_bound: float | None = None
    gap: float | None = None
    best_input_error: float | None = None
    notes: tuple[str, ...] = ()

    def summary(self) -> dict[str, Any]:
        entries = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        return entries | {"taxa": self.tree.taxa, "notes": list(self.notes)}


def consensus_tree(
    trees: Sequence[Tree],
    method: Rule = "median",
    shape: Shape | None = None,
    *,
    labels: Sequence[str] | None = None,
    seed: int = 0,
    effort: Effort = "normal",
    threads: int | None = None,
) -> Consensus:
    """Combine trees. By default the result is an ultrametric if every input is one.

    The median needs branch lengths, and takes trees that lack some taxa. Majority rule needs the
    same taxa in all, and counts clades for an ultrametric. `labels` name the trees in messages.
    """
    if not trees:
        raise InputError("a consensus needs at least one tree")
    labels = labels or [f"tree {number}" for number in range(1, len(trees) + 1)]
    known: dict[str, None] = {}
    inputs, negative = [], []
    for label, tree in zip(labels, trees, strict=True):
        if tree.taxa < 2:
            raise InputError(f"{label}: holds one taxon, and a consensus needs two or more")
        if (tree.length < 0).any():
            negative.append(label)
        names = respell(tree.names, list(known))
        inputs.append(replace(tree, names=names, length=np.maximum(tree.length, 0)))
        known |= dict.fromkeys(names)
    shape = shape or ("ultrametric" if all(map(is_ultrametric, inputs)) else "tree")
    require_choice("shape", shape, Shape)
    require_choice("method", method, Rule)
    for label, tree in zip(labels, inputs, strict=True):
        if method == "median" and not np.isfinite(tree.length).all():
            raise InputError(f"{label}: lacks branch lengths; --method majority needs none")
        if method == "majority" and (missing := sorted(known.keys() - set(tree.names))):
            raise InputError(f"{label}: lacks {listing(missing)}; --method median allows that")
    notes = (f"Negative branches count as 0, in {listing(negative)}.",) if negative else ()
    if method == "majority":
        tree = majority_tree(inputs, rooted=shape == "ultrametric")
        return Consensus(tree, method, shape, len(trees), notes=notes)
    with using_threads(threads):
        median = median_tree(inputs, shape, Settings(seed=seed, effort=effort))
    median = median._replace(notes=notes + median.notes)
    return Consensus(method=method, shape=shape, trees=len(trees), **median._asdict())


def read_labelled_trees(paths: Sequence[Path]) -> tuple[list[Tree], list[str]]:
    """Every tree in the files, and a label for each."""
    trees, labels = [], []
    for path in paths:
        found = read_trees(path)
        trees += found
        several = [f"{path}: tree {number}" for number in range(1, len(found) + 1)]
        labels += several if len(found) > 1 else [str(path)]
    return trees, labels
