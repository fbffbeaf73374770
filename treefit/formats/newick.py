"""Newick text as trees. DendroPy's reader recurses, and Biopython's alters names."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from treefit.formats.tokens import QUOTED, comment_end, unquoted
from treefit.model.arrays import Floats
from treefit.model.names import distinct_names
from treefit.model.tree import Tree
from treefit.runtime.errors import InputError

_TOKEN = re.compile(rf"\s*+([(),:;\[]|{QUOTED}|[^(),:;\[\]'][^(),:;\[\]]*+|.)")
_SUPPORT = re.compile(r"(?:[\d.]*/)*(\d+\.?\d*(?:[eE]-\d+)?)|\[(\d+\.?\d*)\]")


def parse_trees(text: str, translation: Mapping[str, str] | None = None) -> Iterator[Tree]:
    """Each tree in turn, in linear time. The last semicolon may be missing."""
    tokens, at = list[str](), 0
    while token := _TOKEN.match(text, at):
        at = comment_end(text, token.start(1)) if token[1] == "[" else token.end()
        if token[1] == ";":
            if tokens:
                yield _tree(tokens, translation or {})
            tokens = []
        else:
            tokens.append(text[token.start(1) : at].rstrip())
    if any(word[0] != "[" for word in tokens):
        yield _tree(tokens, translation or {})


def _tree(tokens: list[str], translation: Mapping[str, str]) -> Tree:
    """Nodes are numbered as they open. What precedes the first bracket is a title."""
    if "(" not in tokens:
        raise InputError("is not a tree in Newick or NEXUS")
    start = tokens.index("(")
    parent, length, label, note = [-1], [math.nan], [""], [""]
    node, previous = 0, ","
    for token in tokens[start:]:
        fresh = previous in ("(", ",")
        if token[0] == "[":
            note[node] = token if _SUPPORT.fullmatch(token) else note[node]
            continue
        if previous == ":":
            length[node] = _length(token)
        elif (token == "(" and fresh) or (token == "," and node):
            parent.append(node if token == "(" else parent[node])
            length.append(math.nan)
            label.append("")
            note.append("")
            node = len(parent) - 1
        elif token == ")" and node:
            node = parent[node]
        elif token not in ("(", ")", ",", ":", "]", "'") and (fresh or previous == ")"):
            label[node] = unquoted(token).replace("\n", "")
        elif token != ":" or not math.isnan(length[node]):
            raise InputError(f"the tree has {token[:30]!r} out of place after {previous[:30]!r}")
        previous = token
    if node or previous == ":":
        raise InputError("the tree is cut short: its brackets do not close")
    children = np.bincount(parent[1:], minlength=len(parent))
    order = np.argsort(children > 0, kind="stable")
    leaves = order[: (children == 0).sum()].tolist()
    names = distinct_names(translation.get(label[leaf], label[leaf]) for leaf in leaves)
    number = np.append(np.argsort(order), -1)
    support = _support([(label[v], note[v]) for v in order[len(leaves) :].tolist()], len(leaves))
    marks = {token.upper() for token in tokens[:start]}
    parents, lengths = number[np.array(parent)[order]], np.array(length)[order]
    tree = Tree.from_parents(names, parents, lengths, False, support)
    looks_rooted = bool(children[0] == 2) or tree.is_level()
    return replace(tree, rooted="[&R]" in marks or ("[&U]" not in marks and looks_rooted))


def _length(token: str) -> float:
    try:
        if math.isfinite(length := float(token.replace("\n", ""))):
            return length
    except ValueError:
        pass
    raise InputError(f"the tree has {token[:30]!r} for a branch length")


def _support(texts: list[tuple[str, str]], leaves: int) -> Floats | None:
    """Percentages, from inner labels or RAxML's brackets. Of `80/95`, the last counts."""
    found = (_SUPPORT.fullmatch(label) or _SUPPORT.fullmatch(note) for label, note in texts)
    values = np.array([float(match[1] or match[2]) if match else np.nan for match in found])
    if np.isnan(values).all() or (highest := np.nanmax(values)) > 100:
        return None
    return np.concatenate([np.full(leaves, np.nan), values * (100 if highest <= 1 else 1)])
