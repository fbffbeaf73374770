"""`treefit cluster`."""

import logging
from pathlib import Path
from typing import Any

import click

from treefit.cli.options import input_options
from treefit.cli.problem_options import work_options

log = logging.getLogger(__name__)


def _distances(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[float]:
    try:
        return [float(word) for text in texts for word in text.replace(",", " ").split()]
    except ValueError:
        raise click.BadParameter("give distances with commas between them, as in 5,12,25") from None


@click.command("cluster")
@click.argument("source", type=Path, metavar="INPUT")
@click.option(
    "-t",
    "--thresholds",
    required=True,
    multiple=True,
    callback=_distances,
    metavar="D,D,...",
    help="Pairs at most this far apart belong together, as in 5,12,25.",
)
@click.option("-o", "--output", type=Path, help="Write the table here, not to standard output.")
@click.option("--summary", type=Path, help="Write the counts and the bound here, as JSON.")
@work_options
@input_options
def command(
    source: Path,
    thresholds: list[float],
    output: Path | None,
    summary: Path | None,
    reading: Any,
    **work: Any,
) -> None:
    """Group taxa into nested clusters at given distances.

    The table has single linkage first (single_D), and then the hierarchy that puts the fewest
    pairs on the wrong side of the thresholds (fitted_D). An alignment is counted in SNPs unless
    --model names another model.
    """
    from treefit.api.clustering import cluster_taxa, load_for_clusters
    from treefit.formats.output import protect_inputs, write_json
    from treefit.formats.tables import table_text, write_table

    protect_inputs([output, summary], [source, reading.mask])
    clusters = cluster_taxa(load_for_clusters(source, reading), thresholds, **work)
    if summary:
        write_json(clusters.summary(), summary)
    if output:
        write_table(clusters.rows(), output)
    else:
        click.echo(table_text(clusters.rows()), nl=False)
    for note in clusters.notes:
        log.warning(note)
    log.info(
        f"pairs on the wrong side of a threshold: single linkage {clusters.single.wrong.sum():,}, "
        f"fitted {clusters.fitted.wrong.sum():,}; no hierarchy has under {clusters.lower_bound:,}"
    )
