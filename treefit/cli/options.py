"""What commands that read an input share: its path, how it becomes distances, and threads."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

input_argument = click.argument(
    "path", metavar="INPUT", type=click.Path(path_type=Path, allow_dash=True)
)
threads_option = click.option("--threads", type=click.IntRange(min=1), help="[default: every core]")


def _counts(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, ...] | None:
    if text is None:
        return None
    try:
        return tuple(int(count) for count in text.split(","))
    except ValueError:
        raise click.BadParameter("give one whole number, or four as A,C,G,T") from None


_FLAGS = (
    click.option(
        "--format",
        metavar="NAME",
        help="The input's format, such as fasta, a3m, phylip, table, molten or phylip-dist.  "
        "[default: recognised]",
    ),
    click.option(
        "--alphabet",
        type=click.Choice(["dna", "protein"], case_sensitive=False),
        help="What the sequences are.  [default: recognised]",
    ),
    click.option(
        "--model",
        metavar="NAME",
        help="Distance model: p, snps; for DNA jc69, f81, k80, f84, tn93, logdet; for protein "
        "poisson, kimura, lg, wag, jtt; or one of Biopython's, such as identity or blosum62.  "
        "[default: jc69, poisson for protein, snps for variable sites only]",
    ),
    click.option(
        "--gamma-shape",
        type=float,
        metavar="ALPHA",
        help="Let rates vary over sites by a gamma distribution of this shape.",
    ),
    click.option(
        "--deletion",
        type=click.Choice(["pairwise", "complete"]),
        default="pairwise",
        show_default=True,
        help="Skip gaps and ambiguous sites pair by pair, or drop their columns.",
    ),
    click.option(
        "--min-overlap",
        type=click.IntRange(min=1),
        metavar="SITES",
        help="A pair that shares fewer sites is undefined.  "
        "[default: 30, or a quarter of a short alignment]",
    ),
    click.option(
        "--constant-sites",
        callback=_counts,
        metavar="N|A,C,G,T",
        help="Constant sites that were left out of the alignment.",
    ),
    click.option(
        "--mask",
        type=click.Path(path_type=Path),
        metavar="BED",
        help="Alignment columns to leave out.",
    ),
)


def input_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags to a command, which gets them as one argument, `reading`."""

    @wraps(command)
    def gathered(*arguments: Any, **flags: Any) -> None:
        from treefit.api.inputs import InputOptions

        chosen = {field.name: flags.pop(field.name) for field in fields(InputOptions)}
        command(*arguments, reading=InputOptions(**chosen), **flags)

    for flag in reversed(_FLAGS):
        gathered = flag(gathered)
    return gathered
