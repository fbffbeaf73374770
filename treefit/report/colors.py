"""Colours that colour-blind readers can tell apart, and the marks that metadata gives leaves."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from treefit.report.sample import Metadata
from treefit.runtime.errors import InputError

# Okabe and Ito's palette, and six steps of viridis.
BLUE, ORANGE, GREEN, VERMILION = "#0072b2", "#e69f00", "#009e73", "#d55e00"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, "#cc79a7", "#56b4e9", "#000000")
RAMP = ("#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#e5cf1c")
INK, GREY = "#222222", "#999999"
SHAPES = "●▲■"

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_DATE = re.compile(r"\d{4}(-\w\w){0,2}")


@dataclass(frozen=True)
class Mark:
    label: str
    color: str
    shape: str = SHAPES[0]


@dataclass(frozen=True)
class Coloring:
    """Leaf i bears `marks[codes[i]]`, or no mark if its code is -1."""

    column: str
    marks: list[Mark]
    codes: list[int]


def colorings(metadata: Metadata, names: Sequence[str], first: str | None = None) -> list[Coloring]:
    """One for each column. `first` leads, or else the first column that groups the taxa."""
    if first is not None and first not in metadata:
        raise InputError(f"the metadata has no column {first!r}; it has {', '.join(metadata)}")

    def rank(column: str) -> tuple[bool, bool]:
        values = [value for name in names if (value := metadata[column].get(name))]
        return column != first, not 1 < len(set(values)) < min(len(values), len(PALETTE) * 3)

    return [_coloring(column, metadata[column], names) for column in sorted(metadata, key=rank)]


def _coloring(column: str, values: Mapping[str, str], names: Sequence[str]) -> Coloring:
    counts = Counter(value for name in names if (value := values.get(name)))
    numeric = all(map(_NUMBER.fullmatch, counts))
    levels = sorted(counts, key=float) if numeric else sorted(counts)
    if len(levels) > len(PALETTE) and (numeric or all(map(_DATE.fullmatch, levels))):
        cuts = [step * len(levels) // len(RAMP) for step in range(len(RAMP) + 1)]
        groups = [levels[cuts[step] : cuts[step + 1]] for step in range(len(RAMP))]
        marks = [
            Mark(" to ".join(dict.fromkeys([group[0], group[-1]])), color)
            for group, color in zip(groups, RAMP, strict=True)
        ]
    else:
        looks = list(product(SHAPES, PALETTE))
        common = {value for value, _ in counts.most_common(len(looks))}
        groups = [[value] for value in levels if value in common]
        marks = [Mark(g[0], color, shape) for g, (shape, color) in zip(groups, looks, strict=False)]
        if rare := [value for value in levels if value not in common]:
            groups.append(rare)
            marks.append(Mark(f"{len(rare)} other values", GREY))
    code = {value: index for index, group in enumerate(groups) for value in group}
    return Coloring(column, marks, [code.get(values.get(name, ""), -1) for name in names])
