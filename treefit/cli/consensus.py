"""`treefit consensus`."""

import logging
from pathlib import Path
from typing import Any, get_args

import click

from treefit.cli.problem_options import work_options
from treefit.model.settings import Shape

log = logging.getLogger(__name__)


@click.command("consensus")
@click.argument("trees", nargs=-1, required=True, type=Path, metavar="TREES...")
@click.option("-o", "--output", type=Path, required=True, help="The tree, as Newick or NEXUS.")
@click.option(
    "--method",
    type=click.Choice(["species", "median", "majority"]),
    help="[default: species, or median for ultrametrics on the same taxa]",
)
@click.option(
    "--shape",
    type=click.Choice(get_args(Shape)),
    help="[default: ultrametric if every input is one]",
)
@click.option("--rescale/--no-rescale", default=True, help="Put the median's inputs on one scale.")
@click.option("--summary", type=Path, help="Write the error and its bound here, as JSON.")
@work_options
def command(trees: tuple[Path, ...], output: Path, summary: Path | None, **choices: Any) -> None:
    """Combine many trees into one.

    A file may hold several. The median compares path lengths, so the trees need lengths in one
    unit; taxa may be missing from some. Majority rule needs no lengths, but the same taxa in all.
    """
    from treefit.api.consensus import consensus_tree, read_labelled_trees
    from treefit.formats.output import protect_inputs, write_json
    from treefit.formats.trees import write_tree

    protect_inputs([output, summary], trees)
    inputs, labels = read_labelled_trees(trees)
    consensus = consensus_tree(inputs, labels=labels, **choices)
    write_tree(consensus.tree, output, values=False)
    if summary:
        write_json(consensus.summary(), summary)
    for note in consensus.notes:
        log.warning(note)
    if consensus.error is not None:
        log.info(
            f"summed distance to the inputs {consensus.error:.6g}; "
            f"no {consensus.shape} can go below {consensus.lower_bound:.6g}"
        )
