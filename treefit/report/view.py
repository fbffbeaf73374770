"""What the parts of a section are given, and what each gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from matplotlib.figure import Figure

from treefit.model.tree import Tree
from treefit.report.colors import Coloring, colorings
from treefit.report.coordinates import for_display
from treefit.report.sample import Sample
from treefit.report.words import Measure, measure

#: The most tips in the viewer. It keeps the page of any sample to some megabytes.
MOST_VIEWED = 100_000


@dataclass(frozen=True)
class Shown:
    """A tree for the viewer. It is also drawn for print and as files if it has a `figure` name."""

    title: str
    tree: Tree
    unit: str
    figure: str = ""
    support: Measure = field(default_factory=lambda: measure({}))
    #: The decimal year of the root, where lengths are in years.
    root_date: float | None = None

    @cached_property
    def laid_out(self) -> Tree:
        return for_display(self.tree, MOST_VIEWED)


@dataclass
class Part:
    """One part of a sample's section. Its template gets the `values` as `it`."""

    title: str
    values: dict[str, Any] = field(default_factory=dict)
    #: Its sentences in the answer that opens the section.
    answer: list[str] = field(default_factory=list)
    #: Whether the answer is a warning.
    alarm: bool = False
    #: Its cells in the table of all samples.
    overview: dict[str, str] = field(default_factory=dict)
    trees: list[Shown] = field(default_factory=list)
    figures: dict[str, Figure] = field(default_factory=dict)


class View:
    """A sample, and what several parts need of it, worked out once."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.best = next(iter(sample.ranked), None)
        self.best_tree = self.best.tree if self.best else None
        trees = sample.phylogeny, sample.concatenated, sample.dated, self.best_tree
        #: The taxa of all trees.
        self.names = list(dict.fromkeys(name for tree in trees if tree for name in tree.names))
        self.number = {name: at for at, name in enumerate(self.names)}

    @cached_property
    def colorings(self) -> list[Coloring]:
        """Of `names`. The first colours the figures."""
        if not (self.names and self.sample.metadata):
            return []
        return colorings(self.sample.metadata, self.names, self.sample.color_by)

    def coloring_of(self, names: Sequence[str]) -> Coloring | None:
        """The figures' colouring of these taxa. A column that groups nothing must be asked for."""
        first = next(iter(self.colorings), None)
        if first is None or not (first.informative or self.sample.color_by):
            return None
        return replace(first, codes=[first.codes[self.number[name]] for name in names])
