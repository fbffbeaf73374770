"""The flags for support, the root and the order of the leaves."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

Command = Callable[..., None]


def rooting_options(command: Command) -> Command:
    """Add the flags, and pass them on as `rooting`."""

    @click.option(
        "--outgroup",
        metavar="TAXON",
        multiple=True,
        help="Root between these taxa and the rest. Repeat the flag, or separate them by commas.",
    )
    @click.option("--midpoint", is_flag=True, help="Root halfway along the longest path.")
    @click.option("--ladderize", is_flag=True, help="Put each node's smaller clades first.")
    @wraps(command)
    def wrapper(outgroup: tuple[str, ...], midpoint: bool, ladderize: bool, **rest: Any) -> None:
        from treefit.evaluate.rooting import Rooting

        command(rooting=Rooting(outgroup, midpoint, ladderize), **rest)

    return wrapper


def finishing_options(command: Command) -> Command:
    """Add the flags for support and for rooting, and pass them on as `finishing`."""

    @click.option(
        "--bootstrap",
        type=click.IntRange(0),
        default=0,
        metavar="N",
        help="Label inner branches with their support, in percent, from N resamplings of sites.",
    )
    @click.option(
        "--transfer", is_flag=True, help="Give transfer support, which suits large trees."
    )
    @rooting_options
    @wraps(command)
    def wrapper(bootstrap: int, transfer: bool, rooting: Any, **rest: Any) -> None:
        from treefit.api.finishing import Finishing

        command(finishing=Finishing(bootstrap, transfer, rooting), **rest)

    return wrapper
