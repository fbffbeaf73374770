"""A tree in calendar time."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from treefit.evaluate.dating import Dating, dated_tree
from treefit.formats.sheets import read_metadata
from treefit.formats.text import blaming
from treefit.formats.trees import as_tree
from treefit.model.dates import date_column, read_dates
from treefit.model.names import respell
from treefit.model.settings import Settings
from treefit.runtime.errors import InputError


def date_tree(
    tree: Any, metadata: Mapping[str, object] | str | Path, sites: int, **choices: Any
) -> Dating:
    """Date a Tree, a DendroPy tree or a tree's file, from a table's file or each taxon's date.

    `sites` is the length of the alignment or genome. The choices are the settings `dates`,
    `clock_rate`, `keep_root`, `outgroup`, `lengths`, `ladderize` and `seed`.
    """
    tree, settings = as_tree(tree), Settings(sites=sites, **choices)
    if isinstance(metadata, str | PathLike):
        table = read_metadata(metadata, tree.names)
        with blaming(metadata):
            if not (column := date_column(list(table), settings.dates)):
                raise InputError(
                    f"name the column of sampling dates with --dates: one of {', '.join(table)}"
                )
            dates = read_dates([table[column].get(name, "") for name in tree.names], tree.names)
    else:
        given = dict(metadata)
        given = dict(zip(respell(list(given), tree.names), given.values(), strict=True))
        dates = read_dates([str(given.get(name)) for name in tree.names], tree.names)
    return dated_tree(tree, dates, sites, settings)
