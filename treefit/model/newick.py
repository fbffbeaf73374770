"""A tree as Newick text. DendroPy's writer recurses, and fails on deep trees."""

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from treefit.model.annotations import belongs_to_branch, comment
from treefit.model.values import SUPPORT_TEXT, row_of

if TYPE_CHECKING:
    from treefit.model.tree import Tree

#: What any common reader takes without quotes. ape, IQ-TREE and FastTree keep quotes in a name.
_BARE = re.compile(r"""[^\s()\[\]{}:;,='"\\]+""")
#: The standard reads a bare underscore as a space, and NEXUS has more punctuation.
_STRICTLY_BARE = re.compile(r"[A-Za-z0-9.|]+")


def quoted(name: str, strict: bool = False) -> str:
    """The name as one Newick or NEXUS token."""
    bare = (_STRICTLY_BARE if strict else _BARE).fullmatch(name)
    return name if bare else "'" + name.replace("'", "''") + "'"


def quoted_names(names: Sequence[str], strict: bool = False) -> list[str]:
    """A token for each name. `a_b` is quoted beside `a b`, so that strict readers see two."""
    spaced = {name for name in names if " " in name}
    return [quoted(name, strict or name.replace("_", " ") in spaced) for name in names]


def write(tree: "Tree", quote_names: bool, values: bool) -> str:
    """Each leaf comes after the brackets that open at it, and before those that close at it."""
    order, start, stop, _ = tree.layout
    texts = quoted_names(tree.names, quote_names)
    texts += [")" + (text and quoted(text, quote_names and "_" in text)) for text in tree.labels()]
    lengths = ["" if math.isnan(value) else f":{value!r}" for value in tree.length[:-1].tolist()]
    lengths.append("")
    if values and (tree.node_values or tree.branch_values):
        lengths = [_with_comments(tree, node, length) for node, length in enumerate(lengths)]
    opening = np.bincount(start[tree.taxa :], minlength=tree.taxa).tolist()
    pieces = [
        ["(" * count, texts[leaf], lengths[leaf]]
        for count, leaf in zip(opening, order.tolist(), strict=True)
    ]
    for node in range(tree.taxa, tree.nodes):
        pieces[stop[node] - 1].append(texts[node] + lengths[node])
    return ",".join(map("".join, pieces)) + ";"


def _with_comments(tree: "Tree", node: int, length: str) -> str:
    """Values go before the length, as in BEAST, unless only their place marks them a branch's."""
    before, after = row_of(tree.node_values, node), row_of(tree.branch_values, node)
    after.pop(SUPPORT_TEXT, None)
    if tree.nhx:
        return length + comment(before | after, nhx=True)
    before |= {name: after.pop(name) for name in list(after) if belongs_to_branch(name)}
    return comment(before, nhx=False) + length + comment(after, nhx=False)
