"""Taxon names."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from treefit.runtime.errors import InputError


def listing(names: Sequence[str], most: int = 5) -> str:
    """The first few names, for a message."""
    shown = ", ".join(repr(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def distinct_names(names: Iterable[str]) -> tuple[str, ...]:
    """The names as a tuple, refusing any that repeat."""
    result = tuple(str(name) for name in names)
    repeated = [name for name, count in Counter(result).items() if count > 1]
    if repeated:
        raise InputError(f"names must be distinct, but these repeat: {listing(repeated)}")
    if "" in result:
        raise InputError(f"taxon {result.index('') + 1} has no name")
    return result


def names_from_titles(titles: Sequence[str]) -> list[str]:
    """The first words of FASTA headers where all are distinct, and otherwise the whole lines."""
    words = ["".join(title.split(maxsplit=1)[:1]) for title in titles]
    return words if len(set(words)) == len(words) else [title.strip() for title in titles]


def respell(names: Sequence[str], known: Sequence[str]) -> tuple[str, ...]:
    """Spell each name as `known` does, where that is unambiguous.

    Only spaces against underscores may differ, and the two ways in which Unicode stores accents.
    """

    def loose(name: str) -> str:
        return unicodedata.normalize("NFC", name).replace(" ", "_")

    exact = set(names) & set(known)
    ours = Counter(loose(name) for name in names if name not in exact)
    theirs = Counter(loose(name) for name in known if name not in exact)
    spelling = {
        loose(name): name
        for name in known
        if name not in exact and ours[loose(name)] == theirs[loose(name)] == 1
    }
    return tuple(name if name in exact else spelling.get(loose(name), name) for name in names)
