"""`treefit plot`."""

from pathlib import Path
from typing import Any

import click

from treefit.cli.finishing import rooting_options


@click.command("plot")
@click.argument("tree", type=Path)
@click.option(
    "-o",
    "--output",
    "outputs",
    type=Path,
    required=True,
    multiple=True,
    help="The figure: .svg, .pdf or .png. May be repeated.",
)
@rooting_options
@click.option("--metadata", type=Path, help="A table with a column of taxon names.")
@click.option("--color-by", metavar="COLUMN", help="The column that colours the leaves.")
@click.option("--unit", default="", help="The unit of length, for the scale bar.")
@click.option(
    "--labels/--no-labels", default=None, help="Name the leaves. [default: up to 500 leaves]"
)
def command(tree: Path, outputs: tuple[Path, ...], **options: Any) -> None:
    """Draw a tree with its support and a scale bar."""
    from treefit.api.plotting import plot_file

    plot_file(tree, outputs, **options)
