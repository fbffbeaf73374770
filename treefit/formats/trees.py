"""Reading and writing trees, as Newick or NEXUS."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from treefit.formats.matrices import NEXUS_EXTENSIONS, nexus_opening
from treefit.formats.newick import parse_trees
from treefit.formats.nexus_commands import read_blocks
from treefit.formats.text import blaming, create_text, extension, open_text
from treefit.formats.tokens import QUOTED, unquoted
from treefit.model.tree import Tree
from treefit.runtime.errors import InputError

_TREE_NAME = re.compile(rf"\A(?:{QUOTED}|\[[^\]]*+\]|[^='\[(])*+=")


def read_trees(path: str | Path) -> list[Tree]:
    """Every tree in a file, however deep. Names stay as written, underscores too."""
    with open_text(path) as stream:
        text = stream.read()
        nexus = re.match(r"\s*#nexus", text, re.IGNORECASE)
        if not (trees := list(_from_nexus(text) if nexus else parse_trees(text))):
            raise InputError("holds no tree")
        return trees


def read_tree(path: str | Path) -> Tree:
    """The only tree in a file."""
    with blaming(path):
        return _only(read_trees(path))


def parse_newick(text: str) -> Tree:
    """The tree that this text spells."""
    return _only(list(parse_trees(text)))


def write_tree(tree: Tree, path: str | Path, comment: str = "") -> None:
    """Write NEXUS if the extension says so, and otherwise Newick."""
    write_trees([tree], path, comment)


def write_trees(trees: Sequence[Tree], path: str | Path, comment: str = "") -> None:
    """Write a tree a line, after the comment if there is one."""
    remark = f"[{comment.replace('[', '(').replace(']', ')')}]\n" if comment else ""
    with create_text(path) as stream:
        if extension(path) not in NEXUS_EXTENSIONS:
            stream.write(remark)
            stream.writelines(tree.newick() + "\n" for tree in trees)
            return
        names = tuple(dict.fromkeys(name for tree in trees for name in tree.names))
        stream.write(f"{nexus_opening(names)}{remark}BEGIN TREES;\n")
        for number, tree in enumerate(trees, 1):
            stream.write(f"TREE tree{number} = [&{'R' if tree.rooted else 'U'}] {tree.newick()}\n")
        stream.write("END;\n")


def _only(trees: list[Tree]) -> Tree:
    if len(trees) != 1:
        raise InputError(f"holds {len(trees)} trees, where one is needed")
    return trees[0]


def _from_nexus(text: str) -> Iterator[Tree]:
    """A leaf is a key of TRANSLATE, a taxon's name, or its number in the TAXA block."""
    for block in read_blocks(text):
        names = {str(number): name for number, name in enumerate(block.taxa, 1)}
        names |= {name: name for name in block.taxa}
        words = list(map(unquoted, re.findall(rf"{QUOTED}|[^\s,]+", block.text("translate"))))
        if len(words) % 2:
            raise InputError("TRANSLATE does not pair each key with one name")
        names |= zip(words[::2], words[1::2], strict=True)
        for keyword, rest in block.commands:
            if block.name == "trees" and keyword in ("tree", "utree"):
                yield from parse_trees(_TREE_NAME.sub("", rest), names)
