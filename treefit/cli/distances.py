"""`treefit distances`."""

import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from treefit.cli.options import input_argument, input_options, threads_option
from treefit.runtime.errors import InputError

if TYPE_CHECKING:
    from treefit.api.inputs import InputOptions


@click.command("distances")
@input_argument
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, allow_dash=True),
    default="-",
    help="A .tsv, .csv, .phy, .nex or binary .tfm file.  [default: TSV on standard output]",
)
@click.option(
    "--sites-compared",
    type=click.Path(path_type=Path),
    help="Also write how many sites each pair shares, as a matrix.",
)
@threads_option
@input_options
def command(
    path: Path,
    output: Path,
    sites_compared: Path | None,
    threads: int | None,
    reading: "InputOptions",
) -> None:
    """Write the distance matrix of an alignment.

    INPUT may be compressed, or - for standard input. If it is a matrix, it is converted.
    """
    from treefit.api.inputs import load_source
    from treefit.evaluate.checks import undefined_pairs, unknown_cause
    from treefit.formats.matrices import matrix_lines, output_format, write_matrices
    from treefit.formats.output import protect_inputs
    from treefit.formats.text import blaming
    from treefit.model.matrix import DistanceMatrix
    from treefit.runtime.threads import using_threads

    file = None if str(output) == "-" else output
    protect_inputs([file, sites_compared], [path, reading.mask])
    for name in filter(None, [file, sites_compared]):
        output_format(name)
    with using_threads(threads), blaming(path):
        source, files = load_source(path, reading), {}
        if isinstance(source, DistanceMatrix):
            if sites_compared:
                raise InputError("is a matrix, and --sites-compared needs an alignment")
            matrix = source
        else:
            matrix = source.matrix()
            files = {sites_compared: source.sites_compared()} if sites_compared else {}
        if (undefined := undefined_pairs(matrix, unknown_cause(source))).count:
            logging.getLogger(__name__).warning(undefined.note())
    write_matrices(files | ({file: matrix} if file else {}))
    if not file:
        sys.stdout.writelines(matrix_lines(matrix))
