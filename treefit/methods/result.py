"""What a method returns."""

from dataclasses import dataclass, field
from typing import Any

from treefit.model.tree import Tree


@dataclass(frozen=True)
class Result:
    """A tree on the problem's taxa, in their order, and entries for the JSON summary."""

    tree: Tree
    details: dict[str, Any] = field(default_factory=dict)
