"""`treefit run`."""

import logging
from pathlib import Path
from typing import Any

import click

_FILE = click.Path(path_type=Path)


class _PassingOn(click.Command):
    """Keeps what follows `--` apart from the inputs."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:end])
        ctx.params["snakemake"] = args[end + 1 :]
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- SNAKEMAKE_ARGS]"]


def engine_options(function: Any) -> Any:
    """Add the flags that say where jobs run."""
    profile = "laptop (the default), slurm, or any Snakemake profile's folder."
    cores = "Cores to use on this machine, or the most for one cluster job.  [default: all]"
    function = click.option("--profile", metavar="NAME", help=profile)(function)
    return click.option("-c", "--cores", type=click.IntRange(1), metavar="N", help=cores)(function)


@click.command("run", cls=_PassingOn)
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=_FILE)
@click.option("-o", "--output", required=True, type=_FILE, metavar="DIR", help="The result folder.")
@click.option("--samples", type=_FILE, metavar="SHEET", help="A sample sheet, instead of inputs.")
@click.option("--example", is_flag=True, help="Run the bundled, simulated example.")
@click.option("--config", "config_file", type=_FILE, metavar="FILE", help="Settings, in YAML.")
@engine_options
@click.option("--model", help="The substitution model.")
@click.option("--points", is_flag=True, default=None, help="The inputs are tables of points.")
@click.option(
    "--method",
    "--methods",
    "methods",
    multiple=True,
    help="A method to compare; repeat or join by commas.",
)
@click.option("--shape", metavar="tree|ultrametric", help="The shape of the best fit.")
@click.option("--norm", metavar="1|2|P|inf", help="The norm of the error.  [default: 1]")
@click.option("--polish", metavar="none|lengths|full", help="For each method's second tree.")
@click.option("--effort", metavar="quick|normal|thorough", help="The budget of work.")
@click.option("--seed", metavar="N", help="The seed of every random choice.  [default: 0]")
@click.option("--bound/--no-bound", default=None, help="Prove a lower bound.  [default: bound]")
@click.option("--bootstrap", metavar="N", help="Replicates.  [default: 100 where that is quick]")
@click.option("--outgroup", multiple=True, metavar="TAXON", help="Root here, not at the midpoint.")
@click.option("--reference", metavar="TREE", help="A tree to compare with.")
@click.option("--metadata", metavar="TABLE", help="Columns by which to colour the taxa.")
@click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="Any other config key.")
def command(
    inputs: tuple[Path, ...],
    output: Path,
    samples: Path | None,
    example: bool,
    config_file: Path | None,
    cores: int | None,
    profile: str | None,
    pairs: tuple[str, ...],
    snakemake: list[str],
    **flags: Any,
) -> None:
    """Run the whole workflow, from inputs to a report.

    Each INPUT is an alignment, a distance matrix or points. Every method that suits it is fitted,
    scored and compared, and DIR/report.html shows the result. The same command resumes a run that
    was stopped, and redoes only what a change affects.

    Flags override the config file. What follows -- goes to Snakemake, such as -n for a dry run.
    """
    from treefit.pipeline import folder, launch, request

    flags |= {"methods": ",".join(flags["methods"]), "outgroup": list(flags["outgroup"]) or None}
    config = request.settings(config_file, flags, pairs)
    config |= request.samples(config, inputs, samples, example)
    code = launch.run(config, output, cores, profile, snakemake)
    if not snakemake and (output / folder.REPORT).exists():
        logging.getLogger(__name__).info(f"the report is {output / folder.REPORT}")
    raise SystemExit(code)
