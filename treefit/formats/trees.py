"""Trees."""

from treefit.formats.text import create_text, open_text
from treefit.model.tree import Tree


def parse_newick(text):
    import dendropy

    return Tree.from_dendropy(
        dendropy.Tree.get(data=text, schema="newick", preserve_underscores=True)
    )


def read_trees(path):
    with open_text(path) as stream:
        return [parse_newick(text + ";") for text in stream.read().split(";") if text.strip()]


def read_tree(path):
    return read_trees(path)[0]


def write_trees(trees, path):
    with create_text(path) as stream:
        stream.writelines(tree.newick() + "\n" for tree in trees)


def write_tree(tree, path):
    write_trees([tree], path)
