"""Trees for other viewers."""

from pathlib import Path

from treefit.api.export import Target, export_tree
from treefit.model.settings import Settings
from treefit.stages.trees import is_empty


def export(
    settings: Settings,
    tree: Path,
    to: Target,
    output: Path,
    clusters: Path | None = None,
    dated: Path | None = None,
    title: str | None = None,
) -> None:
    """`dated` takes the tree's place, unless dating was skipped."""
    tree = dated if dated and not is_empty(dated) else tree
    choices = settings.changed("metadata", "dates", "color_by")
    export_tree(tree, to, output, clusters=clusters, title=title, **choices)
