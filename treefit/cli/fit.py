"""`treefit fit`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from treefit.cli import problem_options as flags
from treefit.cli.finishing import finishing_options
from treefit.cli.options import input_argument, input_options
from treefit.methods.registry import METHODS
from treefit.model.settings import CutWeights, Objective, Polish, Shape

if TYPE_CHECKING:
    from treefit.api.finishing import Finishing
    from treefit.api.inputs import InputOptions

INTERRUPTED = 130


@click.command(
    "fit",
    epilog="\b\nMethods:\n" + "\n".join(f"  {m.name:10} {m.title}" for m in METHODS.values()),
)
@input_argument
@click.option("-o", "--output", type=flags.FILE, help="Newick or NEXUS.  [default: print Newick]")
@click.option("--summary", type=flags.FILE, help="Save the error, bound and settings as JSON.")
@click.option(
    "--method",
    type=click.Choice(METHODS),
    metavar="NAME",
    help="[default: best; euclidean for points]",
)
@click.option(
    "--shape", type=click.Choice(get_args(Shape)), help="[default: tree, if the method makes one]"
)
@flags.norm_option
@click.option(
    "--polish",
    type=click.Choice(get_args(Polish)),
    help="Refit a named method's lengths, or its topology too.  [default: none]",
)
@click.option("--bound/--no-bound", default=None, help="Prove a lower bound.  [default: for best]")
@click.option("--exact", is_flag=True, help="Go on to the optimum, on a few taxa.")
@click.option(
    "--time-limit",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="Wind up after this long, with the best tree so far.",
)
@flags.knowledge_options
@flags.work_options
@finishing_options
@input_options
@click.option("--points", is_flag=True, help="INPUT holds points, one in each row.")
@click.option("--linkage", type=flags.FILE, help="Save an ultrametric as a SciPy linkage (.npy).")
@click.option("--gamma", type=click.FloatRange(min=1), help="euclidean: the spanner's stretch.")
@click.option(
    "--cut-weights",
    type=click.Choice(get_args(CutWeights)),
    default="tight",
    help="euclidean: the paper's 5-approximate ones, or tight ones.  [default: tight]",
)
@click.option(
    "--roots", type=click.IntRange(min=1), help="lp, pivot, fkw: roots to try for a tree."
)
@click.option("--levels", type=click.IntRange(min=2), help="lp, pivot: how many distinct heights.")
@click.option(
    "--solver", metavar="NAME", help="lp: highs, first-order or a PuLP solver, such as cbc."
)
@click.option(
    "--objective",
    type=click.Choice(get_args(Objective)),
    default="additive",
    help="lp: the norm of U - D, or of U / D with U >= D.  [default: additive]",
)
@click.option("--mps", type=flags.FILE, help="lp: save the program in MPS format.")
def command(
    path: Path,
    output: Path | None,
    summary: Path | None,
    linkage: Path | None,
    mps: Path | None,
    points: bool,
    weights: str | None,
    limits: Path | None,
    reading: "InputOptions",
    finishing: "Finishing",
    **choices: Any,
) -> None:
    """Fit a tree to an alignment, a matrix or points.

    By default this finds the tree whose path lengths are nearest to INPUT's distances, and proves
    how much nearer any tree could be. For an estimate of history, use --method robust.
    """
    from treefit.api import fit_files
    from treefit.formats.output import protect_inputs, write_json
    from treefit.formats.text import blaming
    from treefit.formats.trees import write_tree

    output = None if str(output) == "-" else output
    inputs = [path, limits, flags.weights_file(weights), reading.mask]
    protect_inputs([output, summary, linkage, mps], inputs)
    source = fit_files.open_source(path, reading, points)
    choices["weights"], choices["limits"] = flags.read_knowledge(weights, limits, source.names)
    with blaming(path):
        fit = fit_files.fit_input(source, finishing, bool(linkage), bool(summary), mps, **choices)
    caveat = fit_files.caveat(fit)
    if output:
        write_tree(fit.tree, output, caveat)
    else:
        click.echo((f"[{caveat}]\n" if caveat else "") + fit.tree.newick())
    if summary:
        write_json(fit.summary(), summary)
    if linkage:
        fit_files.save_linkage(fit, source.names, linkage)
    level = logging.WARNING if caveat else logging.INFO
    logging.getLogger(__name__).log(level, fit_files.verdict(fit))
    if fit.stopped == "interrupt":
        raise SystemExit(INTERRUPTED)
