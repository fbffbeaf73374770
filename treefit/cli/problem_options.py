"""The flags that say what is to be minimised."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from treefit.cli.options import threads_option
from treefit.model.settings import Effort, weight_power

if TYPE_CHECKING:
    from treefit.api.problems import Weights
    from treefit.model.limits import Limits

Command = Callable[..., None]
FILE = click.Path(path_type=Path, dir_okay=False)

norm_option = click.option(
    "--norm",
    type=click.FloatRange(min=1),
    default=1,
    metavar="1|2|P|inf",
    help="The norm of the error.  [default: 1]",
)


def _stacked(*flags: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return decorate


knowledge_options = _stacked(
    click.option(
        "--weights",
        metavar="K|FILE",
        help="Weigh pairs by 1/D^K (2 is Fitch and Margoliash's), or by a matrix.",
    ),
    click.option(
        "--limits", type=FILE, help="A table of lower and upper limits on pairs' path lengths."
    ),
)

work_options = _stacked(
    click.option(
        "--effort",
        type=click.Choice(get_args(Effort)),
        default="normal",
        show_default=True,
        help="How much work to do.",
    ),
    click.option(
        "--seed",
        type=click.IntRange(min=0),
        default=0,
        help="Of every random choice.  [default: 0]",
    ),
    threads_option,
)


def weights_file(weights: str | None) -> Path | None:
    """The file that --weights names, if it names one."""
    return None if weights is None or weight_power(weights) is not None else Path(weights)


def read_knowledge(
    weights: str | None, limits: Path | None, names: tuple[str, ...]
) -> tuple["Weights", "Limits | None"]:
    """What --weights and --limits stand for."""
    from treefit.formats.limits import read_limits
    from treefit.formats.matrices import read_weights

    file = weights_file(weights)
    return (
        read_weights(file) if file else weight_power(weights or ""),
        read_limits(limits, names) if limits else None,
    )
