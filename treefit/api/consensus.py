"""One tree from many."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np

from treefit.evaluate.consensus.majority import majority_tree
from treefit.evaluate.consensus.median import is_ultrametric, median_tree
from treefit.evaluate.consensus.species import species_tree
from treefit.evaluate.spelling import spelt_alike
from treefit.formats.trees import as_tree, read_trees
from treefit.model.names import listing
from treefit.model.settings import Effort, Settings, Shape, require_choice
from treefit.model.tree import Tree
from treefit.runtime.errors import InputError
from treefit.runtime.threads import using_threads

Rule = Literal["species", "median", "majority"]

_SUPPORT = {"species": "gene concordance factor", "majority": "percentage of the input trees"}


@dataclass(frozen=True, eq=False)
class Consensus:
    """Only the median has an error: the weighted sum of its l1 distances to the inputs."""

    tree: Tree
    method: Rule
    shape: Shape
    trees: int
    error: float | None = None
    lower_bound: float | None = None
    gap: float | None = None
    best_input_error: float | None = None
    #: What the median divided each input's lengths by.
    rates: tuple[float, ...] | None = None
    notes: tuple[str, ...] = ()

    def summary(self) -> dict[str, Any]:
        entries = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        support = _SUPPORT.get(self.method)
        return entries | {"taxa": self.tree.taxa, "support": support, "notes": list(self.notes)}


def consensus_tree(
    trees: Iterable[Any] | str | Path,
    method: Rule | None = None,
    shape: Shape | None = None,
    *,
    rescale: bool = True,
    labels: Sequence[str] | None = None,
    seed: int = 0,
    effort: Effort = "normal",
    threads: int | None = None,
) -> Consensus:
    """Combine Trees, DendroPy trees, or all the trees in some files, each by its weight.

    `species` takes any trees and is the default, except that ultrametrics on the same taxa get
    their `median`. The median needs lengths, and puts its inputs on one scale if `rescale`.
    `majority` needs the same taxa in all. `labels` name the trees in messages.
    """
    found, own_labels = read_labelled_trees([trees] if isinstance(trees, str | PathLike) else trees)
    inputs, notes = _prepared(found, labels or own_labels)
    trees = [tree for _, tree in inputs]
    names = {name for tree in trees for name in tree.names}
    level = all(map(is_ultrametric, trees))
    if method is None:
        alike = level and all(tree.taxa == len(names) for tree in trees)
        method = "median" if shape == "ultrametric" or (alike and not shape) else "species"
    shape = shape or ("ultrametric" if level and method != "species" else "tree")
    require_choice("shape", shape, Shape)
    require_choice("method", method, Rule)
    if method == "species" and shape != "tree":
        raise InputError("a species tree is no ultrametric; use --method median for one")
    for label, tree in inputs:
        if method == "median" and not np.isfinite(tree.length).all():
            raise InputError(f"{label}: lacks branch lengths; --method species needs none")
        if method == "majority" and (missing := sorted(names - set(tree.names))):
            raise InputError(f"{label}: lacks {listing(missing)}; --method species allows that")
    if method == "majority":
        tree = majority_tree(trees, rooted=shape == "ultrametric")
        return Consensus(tree, method, shape, len(trees), notes=notes)
    settings = Settings(seed=seed, effort=effort)
    with using_threads(threads):
        if method == "species":
            tree, more = species_tree(trees, settings)
            return Consensus(tree, method, shape, len(trees), notes=(*notes, *more))
        median = median_tree(trees, shape, settings, rescale)
    median = median._replace(notes=notes + median.notes)
    return Consensus(method=method, shape=shape, trees=len(trees), **median._asdict())


def read_labelled_trees(sources: Iterable[Any]) -> tuple[list[Tree], list[str]]:
    """Every tree in the files, or given as an object, and a label for each."""
    trees, labels = list[Tree](), list[str]()
    for source in sources:
        if isinstance(source, str | PathLike):
            trees += (found := read_trees(Path(source)))
            several = [f"{source}: tree {number}" for number in range(1, len(found) + 1)]
            labels += several if len(found) > 1 else [str(source)]
        else:
            trees.append(as_tree(source))
            labels.append(f"tree {len(trees)}")
    return trees, labels


def _prepared(
    trees: Sequence[Tree], labels: Sequence[str]
) -> tuple[list[tuple[str, Tree]], tuple[str, ...]]:
    """The labelled trees that have weight, spelt alike and with no negative branch, and notes."""
    inputs, negative, renamed = [], [], set[str]()
    for label, given, tree in zip(labels, trees, spelt_alike(trees), strict=True):
        if tree.taxa < 2:
            raise InputError(f"{label}: holds one taxon, and a consensus needs two or more")
        if (tree.length < 0).any():
            negative.append(label)
        renamed |= set(given.names) - set(tree.names)
        if tree.weight > 0:
            inputs.append((label, replace(tree, length=np.maximum(tree.length, 0))))
    if not inputs:
        raise InputError("a consensus needs at least one tree, with a weight above 0")
    notes = [f"Negative branches count as 0, in {listing(negative)}."] if negative else []
    if renamed:
        notes.append(f"Taken as other spellings of known taxa: {listing(sorted(renamed))}.")
    return inputs, tuple(notes)
