"""Draw a tree that is in a file."""

from collections.abc import Sequence
from pathlib import Path

from treefit.evaluate.rooting import Rooting
from treefit.formats.output import protect_inputs
from treefit.formats.sheets import read_metadata
from treefit.formats.text import blaming
from treefit.formats.trees import read_tree
from treefit.report import canvas
from treefit.report.colors import colorings
from treefit.report.tree_figures import draw_tree
from treefit.runtime.errors import InputError


def plot_file(
    path: Path,
    outputs: Sequence[Path],
    rooting: Rooting | None = None,
    metadata: Path | None = None,
    color_by: str | None = None,
    unit: str = "",
    labels: bool | None = None,
) -> None:
    """Write the figure in the format of each output's extension."""
    protect_inputs(outputs, [path, metadata])
    for output in outputs:
        if canvas.kind_of(output) not in canvas.FORMATS:
            raise InputError(f"{output}: a figure's name must end in .svg, .pdf or .png")
    if color_by and not metadata:
        raise InputError("--color-by needs a table: add --metadata FILE")
    with blaming(path):
        tree = (rooting or Rooting()).apply(read_tree(path))
    coloring = None
    if metadata:
        with blaming(metadata):
            table = read_metadata(metadata, tree.names)
            coloring = next(iter(colorings(table, tree.names, color_by)), None)
    with canvas.styled():
        figure = draw_tree(tree, unit, coloring, labels)
        for output in outputs:
            canvas.save(figure, output)
