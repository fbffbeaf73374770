"""`treefit score`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from treefit.cli.options import input_argument, input_options, threads_option

if TYPE_CHECKING:
    from treefit.api.inputs import InputOptions


@click.command("score")
@click.argument("tree", type=click.Path(path_type=Path))
@input_argument
@click.option("--points", is_flag=True, help="INPUT holds points, one in each row.")
@threads_option
@input_options
def command(
    tree: Path, path: Path, points: bool, threads: int | None, reading: "InputOptions"
) -> None:
    """Measure how well a tree fits distances.

    Prints JSON with the l1, l2 and l-infinity errors and the distortion of TREE's path lengths,
    over the defined pairs of INPUT: an alignment, a matrix or points.
    """
    from treefit.api.streaming import score_file

    scores = score_file(tree, path, reading, points, threads)
    click.echo(json.dumps(scores, indent=2))
