"""`treefit compare`."""

from pathlib import Path

import click


@click.command("compare")
@click.argument("trees", nargs=-1, required=True, type=Path, metavar="TREE TREE...")
@click.option("-o", "--output", type=Path, help="Write the table here, not to standard output.")
def command(trees: tuple[Path, ...], output: Path | None) -> None:
    """Give the distances between each pair of trees.

    Prints TSV: Robinson-Foulds (raw, normalised, weighted, and on rooted clades) and the branch
    score. Trees on different taxa are compared on those that they share. A file may hold several.
    """
    from treefit.api.trees import compare_files
    from treefit.formats.output import protect_inputs
    from treefit.formats.tables import table_text, write_table

    protect_inputs([output], trees)
    rows = compare_files(trees)
    if output:
        write_table(rows, output)
    else:
        click.echo(table_text(rows), nl=False)
