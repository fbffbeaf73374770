"""Drawings of trees."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from treefit.evaluate.rooting import ordered_by, root_by_outgroup
from treefit.evaluate.splits import smaller_side, split_keys
from treefit.model.arrays import Floats
from treefit.model.tree import Tree
from treefit.report.canvas import FONT_SIZE, frame, label, text_width
from treefit.report.colors import BLUE, GREY, INK, VERMILION, Coloring
from treefit.report.coordinates import (
    has_lengths,
    positions,
    scale_bar,
    support_labels,
    without_lengths,
)
from treefit.runtime.errors import InputError

#: Leaves are named up to this many by default, and up to `MOST_LABELS` on request.
USUAL_LABELS, MOST_LABELS = 500, 3000
_TANGLEGRAM_LABELS = 150
_ROW, _WIDTH, _UNLABELLED_HEIGHT = 12, 360, 640
#: Some readers of PDF take pages of at most 14,400 points.
_TALLEST = 14_000
_MARKERS = {"●": "o", "▲": "^", "■": "s"}


def draw_tree(
    tree: Tree, unit: str = "", coloring: Coloring | None = None, labels: bool | None = None
) -> Figure:
    """A rectangular drawing, with support if the leaves are named, and a scale bar."""
    labels = tree.taxa <= USUAL_LABELS if labels is None else labels
    if labels and tree.taxa > MOST_LABELS:
        raise InputError(f"a figure can name at most {MOST_LABELS:,} leaves, not {tree.taxa:,}")
    row = min(_ROW, (_TALLEST if labels else _UNLABELLED_HEIGHT) / tree.taxa)
    size = min(FONT_SIZE, 0.8 * row)
    names = [label(name) for name in tree.names] if labels else []
    keys = [label(mark.label) for mark in coloring.marks] if coloring else []
    indent = 9 if coloring else 3
    room = indent + text_width(names, size) + 8
    legend = text_width([*keys, label(coloring.column)]) + 36 if coloring else 0
    below = 32 + max(0, 13 * len(keys) - row * tree.taxa)
    figure, axes = frame(_WIDTH, row * tree.taxa, 22, room + legend, 10, below)

    x, y = positions(tree)
    width = x.max() or 1.0
    axes.set(xlim=(0, width), ylim=(tree.taxa - 0.5, -0.5))
    axes.set_axis_off()
    _branches(axes, tree, x, y, min(0.9, 0.3 + row / 8))
    beside = offset_copy(axes.transData, figure, indent, 0, "points")
    for leaf, name in enumerate(names):
        axes.text(x[leaf], y[leaf], name, size=size, va="center_baseline", transform=beside)
    above = offset_copy(axes.transData, figure, -1.5, 1.5, "points")
    for node, text in support_labels(tree).items() if labels else ():
        axes.text(x[node], y[node], text, size=0.75 * size, color=BLUE, ha="right", transform=above)
    if coloring:
        _marks(axes, coloring, x, y, min(4.5, max(1.5, 0.6 * row)))
        anchor = (1 + room / _WIDTH, 1)
        key = axes.legend(axes.lines[1:], keys, loc="upper left", bbox_to_anchor=anchor)
        key.set_title(label(coloring.column))
        for handle in key.get_lines():
            handle.set_markersize(5)
    if has_lengths(tree) and x.max() > 0:
        bar, level = scale_bar(width), tree.taxa - 0.5 + 14 / row
        axes.plot([0, bar], [level, level], color=INK, linewidth=1.2, clip_on=False)
        axes.text(bar + width / 60, level, label(f"{bar:g} {unit}".strip()), va="center")
    return figure


def draw_tanglegram(left: Tree, right: Tree, titles: tuple[str, str]) -> Figure:
    """Two topologies on the same taxa, face to face, with their differences marked."""
    labels = left.taxa <= _TANGLEGRAM_LABELS
    names = [label(name) for name in left.names] if labels else []
    row = min(9, (1400 if labels else 500) / left.taxa)
    side, gap, room = 130, 70, text_width(names, 7) + 6
    width = 2 * (side + room) + gap
    figure, axes = frame(width, row * left.taxa, 8, 8, 24, 8)
    axes.set(xlim=(0, width), ylim=(left.taxa - 0.5, -0.5))
    axes.set_axis_off()

    right, rows = _turned_towards(_rooted_like(right, left), left), []
    left = _turned_towards(left, right)
    right = _turned_towards(right, left)
    for tree, other, mirrored in (left, right, False), (right, left, True):
        x, y = positions(without_lengths(tree))
        x = width - x * side / x.max() if mirrored else x * side / x.max()
        keys = split_keys(other.restricted(tree.names))
        alone = (~np.isin(split_keys(tree), keys) & (smaller_side(tree) > 1))[:-1]
        _branches(axes, tree, x, y, 0.6 if labels else 0.3)
        ends = np.c_[x[tree.parent[:-1]], x[:-1], np.full(len(alone), np.nan)][alone].ravel()
        axes.plot(ends, y[:-1][alone].repeat(3), color=VERMILION, linewidth=2 if labels else 1)
        edge, align = (width - side - 3, "right") if mirrored else (side + 3, "left")
        for leaf, name in enumerate(tree.names if labels else ()):
            axes.text(edge, y[leaf], label(name), size=7, ha=align, va="center_baseline")
        title = label(titles[mirrored])
        axes.text(width * mirrored, -0.5 - 10 / row, title, ha=align, weight="bold")
        rows.append(dict(zip(tree.names, y, strict=False)))
    links = [(rows[0][name], rows[1][name], np.nan) for name in left.names]
    across = np.tile([side + room, side + room + gap, np.nan], left.taxa)
    axes.plot(across, np.ravel(links), color=GREY, linewidth=0.6 if labels else 0.3)
    return figure


def _rooted_like(tree: Tree, model: Tree) -> Tree:
    """The tree with its root as near as may be to the model's."""
    order, start, stop, _ = model.layout
    children = np.flatnonzero(model.parent == model.nodes - 1)
    largest = children[(stop - start)[children].argmax()]
    clade = [model.names[leaf] for leaf in order[start[largest] : stop[largest]]]
    return root_by_outgroup(tree, clade)


def _turned_towards(tree: Tree, model: Tree) -> Tree:
    """Each node's children in the order of their leaves' mean rows in the model."""
    row = dict(zip(model.names, model.layout.start.tolist(), strict=False))
    order, start, stop, _ = tree.layout
    sums = np.cumsum([0, *(row[tree.names[leaf]] for leaf in order)])
    return ordered_by(tree, (sums[stop] - sums[start]) / (stop - start))


def _branches(axes: Axes, tree: Tree, x: Floats, y: Floats, width: float) -> None:
    """All branches as one broken line, which keeps large trees quick and their files small."""
    above, gap = tree.parent[:-1], np.full(tree.nodes - 1, np.nan)
    xs, ys = np.c_[x[above], x[above], x[:-1], gap], np.c_[y[above], y[:-1], y[:-1], gap]
    axes.plot(xs.ravel(), ys.ravel(), color=INK, linewidth=width, clip_on=False)


def _marks(axes: Axes, coloring: Coloring, x: Floats, y: Floats, size: float) -> None:
    beside = offset_copy(axes.transData, axes.get_figure(root=True), 4, 0, "points")
    codes = np.array(coloring.codes)
    for code, mark in enumerate(coloring.marks):
        leaves = np.flatnonzero(codes == code)
        axes.plot(
            x[leaves],
            y[leaves],
            _MARKERS[mark.shape],
            color=mark.color,
            markersize=size,
            markeredgewidth=0,
            transform=beside,
            clip_on=False,
        )
