"""`treefit step`."""

from pathlib import Path

import click


@click.command("step", hidden=True)
@click.argument("name")
@click.argument("settings", type=click.Path(path_type=Path))
@click.argument("status", type=click.Path(path_type=Path))
@click.option("--threads", type=click.IntRange(1), default=1)
def command(name: str, settings: Path, status: Path, threads: int) -> None:
    """Run one job of the workflow with the given SETTINGS file, and write its STATUS."""
    from treefit.pipeline.steps import run_step

    run_step(name, settings, status, threads)
