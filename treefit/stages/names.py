"""Checking the names in a sample's settings against its input, before any job runs."""

from collections.abc import Sequence

from treefit.formats.limits import read_limits
from treefit.formats.sheets import read_metadata
from treefit.model.names import listing
from treefit.model.settings import Settings
from treefit.runtime.errors import InputError

#: The settings that name taxa or columns, themselves or in their files.
NAMING = "outgroup", "exclude", "limits", "reference", "metadata", "color_by", "dates"


def check_names(names: Sequence[str], settings: Settings) -> None:
    if settings.outgroup:
        from treefit.evaluate.rooting import Rooting

        Rooting(settings.outgroup).check(names)
    if settings.exclude:
        from treefit.quality.samples import without_named

        without_named(names, None, settings.exclude)
    if settings.reference:
        from treefit.formats.trees import read_tree

        read_tree(settings.reference)
    if settings.limits:
        read_limits(settings.limits, names)
    columns = list(read_metadata(settings.metadata, names)) if settings.metadata else []
    for key, column in settings.changed("color_by", "dates").items():
        if not settings.metadata:
            raise InputError(f"{key} needs a table: set `metadata`")
        if column.casefold() not in map(str.casefold, columns):
            raise InputError(
                f"{key}: the metadata has no column {column!r}, only {listing(columns)}"
            )
