"""`treefit bound`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from treefit.cli import problem_options as flags
from treefit.cli.options import input_argument, input_options
from treefit.model.settings import Shape

if TYPE_CHECKING:
    from treefit.api.inputs import InputOptions


@click.command("bound")
@input_argument
@click.option("--shape", type=click.Choice(get_args(Shape)), default="tree", show_default=True)
@flags.norm_option
@flags.knowledge_options
@click.option("--certificate", type=flags.FILE, help="Save a tree bound's proof, for `verify`.")
@flags.work_options
@input_options
def command(
    path: Path,
    shape: Shape,
    norm: float,
    weights: str | None,
    limits: Path | None,
    certificate: Path | None,
    reading: "InputOptions",
    **work: Any,
) -> None:
    """Prove how low the error of any tree can be.

    Prints JSON. No tree of this shape has an error on INPUT below its "lower_bound".
    """
    from treefit.api.bounding import check_size, lower_bound
    from treefit.api.fitting import norm_label, weights_label
    from treefit.api.inputs import load_source
    from treefit.api.problems import as_matrix
    from treefit.formats.output import protect_inputs
    from treefit.formats.text import blaming

    protect_inputs([certificate], [path, limits, flags.weights_file(weights), reading.mask])
    source = load_source(path, reading)
    knowledge = flags.read_knowledge(weights, limits, source.names)
    with blaming(path):
        check_size(source.taxa, bool(certificate))
        matrix = as_matrix(source, work["threads"])
        bound = lower_bound(matrix, shape, norm, *knowledge, certify=bool(certificate), **work)
    if certificate and bound.certificate:
        bound.certificate.write(certificate)
    problem = {"shape": shape, "norm": norm_label(norm), "weights": weights_label(knowledge[0])}
    entries = {"lower_bound": bound.value, **problem, "taxa": source.taxa, "unit": source.unit}
    click.echo(json.dumps(entries, indent=2))
