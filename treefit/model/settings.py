"""The choices that steer a method. Free of heavy imports, for the command line's sake."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar, get_args

from treefit.runtime.errors import InputError

Shape = Literal["tree", "ultrametric"]
Polish = Literal["none", "lengths", "full"]
Effort = Literal["quick", "normal", "thorough"]
Objective = Literal["additive", "ratio"]
CutWeights = Literal["tight", "paper"]

#: Each effort's work, as a multiple of the normal one's.
WORK: dict[Effort, float] = {"quick": 0.2, "normal": 1, "thorough": 8}

Item = TypeVar("Item")


def require_choice(name: str, value: str, choices: object) -> None:
    """Refuse a value that is not among those of a `Literal`."""
    if value not in get_args(choices):
        raise InputError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}")


def weight_power(text: str) -> float | None:
    """K, if weights are given as K or as 1/D^K, and None if they name a file."""
    match = re.fullmatch(r"1/D|(?:1/D\^)?(-?\d*\.?\d+(?:e-?\d+)?)", text, re.IGNORECASE)
    return float(match[1] or 1) if match else None


@dataclass(frozen=True)
class Settings:
    """Each field is a flag of `treefit fit`. None leaves the choice to the method."""

    seed: int = 0
    effort: Effort = "normal"
    #: Roots that the reduction from trees to ultrametrics tries.
    roots: int | None = None
    #: Levels of the LP and of pivot.
    levels: int | None = None
    #: The LP's solver: "highs", "first-order" or the name of a PuLP solver.
    solver: str | None = None
    #: The LP minimises the norm of U - D ("additive") or of U / D with U >= D ("ratio").
    objective: Objective = "additive"
    #: The stretch of `euclidean`'s spanner.
    gamma: float | None = None
    cut_weights: CutWeights = "tight"
    #: (k, n): do only the k-th of n shares of a method's independent tries, counting from 0.
    part: tuple[int, int] = (0, 1)

    def __post_init__(self) -> None:
        require_choice("effort", self.effort, Effort)
        require_choice("objective", self.objective, Objective)
        require_choice("cut_weights", self.cut_weights, CutWeights)

    def share(self, tries: Sequence[Item]) -> Sequence[Item]:
        """This part's run of the tries, never empty.

        Runs are consecutive, so the first lowest error among the parts is that of the whole.
        """
        index, count = self.part
        start = index * len(tries) // count
        return tries[start : max(start + 1, (index + 1) * len(tries) // count)]
