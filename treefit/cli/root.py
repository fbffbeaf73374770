"""`treefit root`."""

from pathlib import Path
from typing import Any

import click

from treefit.cli.finishing import rooting_options


@click.command("root")
@click.argument("tree", type=Path)
@click.option("-o", "--output", type=Path, required=True, help="The tree, as Newick or NEXUS.")
@rooting_options
def command(tree: Path, output: Path, rooting: Any) -> None:
    """Root or ladderise a tree, keeping its support."""
    from treefit.api.trees import root_file

    if not (rooting.outgroup or rooting.midpoint or rooting.ladderize):
        raise click.UsageError("give --outgroup, --midpoint or --ladderize")
    root_file(tree, output, rooting)
