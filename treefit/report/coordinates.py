"""Where a tree's nodes go in a rectangular drawing."""

import math
from dataclasses import replace

import numpy as np

from treefit.model.arrays import Floats
from treefit.model.tree import Tree


def has_lengths(tree: Tree) -> bool:
    return not np.isnan(tree.length).any()


def without_lengths(tree: Tree) -> Tree:
    """A cladogram: the leaves in line, and each node one step above its highest child."""
    height = [0.0] * tree.nodes
    for node, parent in enumerate(tree.parent[:-1].tolist()):
        height[parent] = max(height[parent], height[node] + 1)
    heights = np.array(height)
    return replace(tree, length=heights[tree.parent] - heights)


def positions(tree: Tree) -> tuple[Floats, Floats]:
    """Each node's depth, and its row: midway between those of its outer children."""
    low = tree.layout.start[: tree.taxa].tolist() + [math.inf] * (tree.nodes - tree.taxa)
    high = low[: tree.taxa] + [-math.inf] * (tree.nodes - tree.taxa)
    for node, parent in enumerate(tree.parent[:-1].tolist()):
        row = (low[node] + high[node]) / 2
        low[parent], high[parent] = min(low[parent], row), max(high[parent], row)
    depth = (tree if has_lengths(tree) else without_lengths(tree)).depth
    return depth - depth.min(), np.add(low, high) / 2


def support_labels(tree: Tree) -> dict[int, str]:
    """Whole percentages, rounded down so that 100 means all. Values below 1 keep two digits."""
    support = [] if tree.support is None else tree.support[:-1].tolist()
    return {
        node: f"{value:.2g}" if value < 1 else str(int(value))
        for node, value in enumerate(support)
        if node >= tree.taxa and math.isfinite(value)
    }


def scale_bar(width: float) -> float:
    """A round length of at most a fifth of the width."""
    power = math.floor(math.log10(width / 5))
    lengths = (float(f"{digit}e{exponent}") for exponent in (power, power - 1) for digit in "521")
    return next(length for length in lengths if length <= width / 5)
