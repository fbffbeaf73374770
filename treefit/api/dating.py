"""A tree in calendar time."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from treefit.evaluate.dating import Dating, dated_tree
from treefit.evaluate.dating.clock import Clock
from treefit.formats.sheets import read_metadata
from treefit.formats.text import blaming
from treefit.formats.trees import as_tree
from treefit.model.dataset import Dataset
from treefit.model.dates import Dates, date_column, read_dates
from treefit.model.names import respell
from treefit.model.settings import Settings
from treefit.model.tree import Tree
from treefit.runtime.errors import InputError

#: Stands in for an unknown number of sites, which only sets the size of one change in rooting.
_MANY_SITES = 10**6


def date_tree(
    tree: Any, metadata: Mapping[str, object] | str | Path, sites: int, **choices: Any
) -> Dating:
    """Date a Tree, a DendroPy tree or a tree's file, from a table's file or each taxon's date.

    `sites` is the length of the alignment or genome. The choices are the settings `dates`,
    `clock_rate`, `keep_root`, `outgroup`, `lengths`, `ladderize` and `seed`.
    """
    tree, settings = as_tree(tree), Settings(sites=sites, **choices)
    return dated_tree(tree, dates_of(tree.names, metadata, settings.dates), sites, settings)


def root_by_dates(tree: Tree, sites: int | None, settings: Settings) -> Tree:
    """The same tree, rooted where the metadata's dates fit best. UnsuitedError without signal."""
    if not settings.metadata:
        raise InputError("--dates names a column of the table that --metadata gives")
    dates = dates_of(tree.names, settings.metadata, settings.dates)
    sites = settings.sites or sites
    choices = settings.changed("seed", *(["clock_rate"] if sites else []))
    return Clock.of(tree, dates.middle, sites or _MANY_SITES, Settings(**choices)).rooted(tree)


def sites_of(dataset: Dataset) -> int | None:
    """The sites, constant ones too, or the loci at which the taxa were compared, if known."""
    if dataset.sites:
        return len(dataset.sites.selection.columns) + int(dataset.sites.selection.omitted.sum())
    return len(dataset.profiles.loci) if dataset.profiles else None


def dates_of(
    names: Sequence[str], metadata: Mapping[str, object] | str | Path, chosen: str | None
) -> Dates:
    """The named taxa's dates, from a table's chosen column or from a mapping."""
    if not isinstance(metadata, str | PathLike):
        given = dict(metadata)
        given = dict(zip(respell(list(given), names), given.values(), strict=True))
        return read_dates([str(given.get(name)) for name in names], names)
    table = read_metadata(metadata, names)
    with blaming(metadata):
        if not (column := date_column(list(table), chosen)):
            raise InputError(
                f"name the column of sampling dates with --dates: one of {', '.join(table)}"
            )
        return read_dates([table[column].get(name, "") for name in names], names)
