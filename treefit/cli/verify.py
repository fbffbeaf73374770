"""`treefit verify`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from treefit.cli import problem_options as flags
from treefit.cli.options import input_argument, input_options

if TYPE_CHECKING:
    from treefit.api.inputs import InputOptions


@click.command("verify")
@click.argument("certificate", type=flags.FILE)
@input_argument
@flags.knowledge_options
@input_options
def command(
    certificate: Path, path: Path, weights: str | None, limits: Path | None, reading: "InputOptions"
) -> None:
    """Check a bound's certificate against the input.

    Give the model, weights and limits that the bound was made with. Prints JSON if the bound is
    proven, and exits with 2 if it is not.
    """
    from treefit.api.bounding import verify
    from treefit.api.fitting import norm_label
    from treefit.api.inputs import load_matrix
    from treefit.bounds.certificate import Certificate
    from treefit.formats.text import blaming

    proof, matrix = Certificate.read(certificate), load_matrix(path, reading)
    knowledge = flags.read_knowledge(weights, limits, matrix.names)
    with blaming(certificate):
        bound = verify(proof, matrix, *knowledge)
    entries = {"verified": True, "lower_bound": bound, "norm": norm_label(proof.norm)}
    click.echo(json.dumps(entries, indent=2))
