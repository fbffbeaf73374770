"""`treefit cluster`."""

from typing import Any

import click

from treefit.cli.options import file_option, input_argument, takes


@click.command("cluster")
@input_argument
@file_option("-o", "--output", help="Write the table here, not to standard output.")
@file_option("--summary", help="Write the counts and the bound here, as JSON.")
@takes("thresholds", "previous", "work", "reading")
def command(**arguments: Any) -> None:
    """Group taxa into nested clusters at given distances.

    The table has single linkage first (single_D), and then the hierarchy that puts the fewest
    pairs on the wrong side of the thresholds (fitted_D). An alignment is counted in SNPs unless
    --model names another model.
    """
    from treefit.stages.cluster import cluster

    cluster(**arguments)
