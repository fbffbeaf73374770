"""What each step needs for an input of a given size.

The methods' own coefficients are in `treefit.methods.registry`. To correct either kind, run
`python -m benchmarks.resources`, which prints estimates beside measurements.
"""

import math
from dataclasses import dataclass

from treefit.formats.sizes import Size
from treefit.methods.registry import BASE_MEMORY, METHODS, Cost, Method
from treefit.model.settings import WORK
from treefit.pipeline.config import Config

CHECK = Cost(0.2, 20)
EXPORT = Cost(1, 16)
POLISH = {"none": Cost(0, 0), "lengths": Cost(2, 30), "full": Cost(20, 36)}
BOUND = Cost(30, 26, 1)
#: A step that holds trees and no matrix.
TREES = Cost(0.5, 10, 1, 1)
COMPARISON = Cost(3, 1)
PAGE = Cost(3, 22, 0.5)
CONSENSUS = Cost(300, 500)

#: Seconds for one site of one pair, and bytes for one site of one taxon while it is read.
SITE_SECONDS = {"alignment": 1e-10, "points": 1e-9, "matrix": 0}
SITE_BYTES = {"alignment": 4, "points": 40, "matrix": 0}

#: Compiling kernels takes this much, whatever the input.
LEAST_MEGABYTES, LEAST_MINUTES = 600, 5
MEMORY_MARGIN, TIME_MARGIN = 1.3, 3
#: Below this much work for each, more threads are not worth waiting for.
SECONDS_A_THREAD = 10


@dataclass(frozen=True)
class Need:
    """Estimated seconds on one core and peak bytes, and whether threads share the work."""

    seconds: float = 1
    memory: float = BASE_MEMORY
    threaded: bool = False

    def then(self, other: "Need") -> "Need":
        """This and another, in turn in one process."""
        memory = max(self.memory, other.memory)
        return Need(self.seconds + other.seconds, memory, self.threaded or other.threaded)

    def times(self, factor: float) -> "Need":
        return Need(self.seconds * factor, self.memory, self.threaded)

    def threads(self, most: int) -> int:
        return max(1, min(most, int(self.seconds // SECONDS_A_THREAD))) if self.threaded else 1

    def megabytes(self, attempt: int = 1) -> int:
        """The memory to declare, which doubles on each retry."""
        return max(LEAST_MEGABYTES, math.ceil(MEMORY_MARGIN * self.memory / 1e6)) << attempt - 1

    def minutes(self, attempt: int = 1) -> int:
        """The run time to declare, likewise. It counts on one core only."""
        return LEAST_MINUTES + int(TIME_MARGIN * self.seconds / 60) << attempt - 1


def need(cost: Cost, taxa: int, threaded: bool = False) -> Need:
    return Need(cost.seconds(taxa), cost.memory(taxa), threaded)


def distances(size: Size, held: float = 0) -> Need:
    """Reading the input and computing each distance once, beside `held` bytes."""
    seconds = SITE_SECONDS[size.kind] * size.sites * size.taxa**2 / 2
    memory = BASE_MEMORY + held + SITE_BYTES[size.kind] * size.sites * size.taxa
    return Need(seconds, memory, threaded=True)


def check(size: Size, matrix: bool) -> Need:
    if not matrix:
        return Need(TREES.seconds(size.taxa), distances(size).memory)
    return distances(size, held=8 * size.taxa**2).then(need(CHECK, size.taxa))


def method(method: Method, size: Size, matrix: bool, config: Config) -> Need:
    """One method's own tree, with its scores."""
    if not method.max_taxa:
        return need(method.cost, size.taxa, True).then(distances(size).times(0))
    if not matrix:
        return distances(size, held=1000 * size.taxa).times(3)
    # Less effort cuts repeats, but not the first try.
    factor = max(0.5, WORK[config["effort"]]) if "effort" in method.reads else 1
    return need(method.cost, size.taxa, threaded=bool(method.reads)).times(factor)


def bound(size: Size, config: Config) -> Need:
    return need(BOUND, size.taxa, threaded=True).times(WORK[config["effort"]])


def page(size: Size, matrix: bool) -> Need:
    if matrix:
        return need(PAGE, size.taxa)
    return need(TREES, size.taxa).then(distances(size).times(0))


def replicate(name: str, size: Size, config: Config) -> Need:
    """One replicate of the bootstrap."""
    fit = method(METHODS[name], size, True, config)
    return distances(size, held=fit.memory - BASE_MEMORY).then(fit)
