"""Nextstrain's dataset JSON, version 2, which Auspice shows."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from treefit.model.dates import DATE, DIVERGENCE
from treefit.model.mutations import MUTATIONS, Mutation
from treefit.model.values import SUPPORT_TEXT
from treefit.report.colors import RAMP, Coloring
from treefit.report.exports.content import Content, number

#: Keys to which Auspice gives a meaning or a form of its own.
_RESERVED = ("div", "num_date", "vaccine", "hidden", "url", "author", "accession", "none", "gt")
_NUCLEOTIDES = set("ATCGNYRWSKMDVHB-")
_PLACE = "coordinates"


class _Trait(NamedTuple):
    """Something that colours the tree, with its value at each node that has one."""

    title: str
    type: str
    values: dict[int, Any]
    scale: Sequence[tuple[str, str]] = ()


def auspice_json(content: Content) -> str:
    """The whole file. Nodes are written one by one, since `json` recurses."""
    traits: dict[str, _Trait] = {}
    for trait in _traits(content):
        key = trait.title or "column"
        while key in traits or key in _RESERVED or (key == _PLACE and content.places):
            key += "_"
        traits[key] = trait
    states = {state for branch in content.mutations for m in branch for state in m[1:]}
    dna = set(filter(str.isalpha, states)) <= _NUCLEOTIDES
    tree, support = content.tree, content.tree.support_labels()
    texts = []
    for node, name in enumerate(content.node_names):
        clade = None if tree.label is None else tree.label[node]
        branch = _branch(content.mutations[node], dna, support=support[node], clade=clade)
        entry = {"name": name, "node_attrs": _node(content, traits, node), "branch_attrs": branch}
        texts.append(_dumped(entry))
    order, start, stop, _ = tree.layout
    pieces = [[texts[leaf]] for leaf in order]
    for node in range(tree.taxa, tree.nodes):
        pieces[start[node]].insert(0, texts[node].removesuffix("}") + ',"children":[')
        pieces[stop[node] - 1].append("]}")
    nodes = ",\n".join(map("".join, pieces))
    return f'{{"version":"v2",\n"meta":{_dumped(_meta(content, traits))},\n"tree":{nodes}}}\n'


def _meta(content: Content, traits: dict[str, _Trait]) -> dict[str, Any]:
    colorings = [
        {"key": key, "title": trait.title, "type": trait.type}
        | ({"scale": trait.scale} if trait.scale else {})
        for key, trait in traits.items()
    ]
    if dated := content.node_dates is not None:
        colorings.append({"key": "num_date", "title": "Date on the tree", "type": "continuous"})
    defaults = {"distance_measure": "num_date" if dated else "div"}
    meta: dict[str, Any] = {
        "title": content.title,
        # The schema's unknown date, so that the same inputs give the same bytes.
        "updated": "XXXX-XX-XX",
        "panels": ["tree", "map"] if content.places else ["tree"],
        "colorings": colorings,
        "filters": [key for key, trait in traits.items() if trait.type == "categorical"],
        "display_defaults": defaults | ({"color_by": colorings[0]["key"]} if colorings else {}),
    }
    if content.places:
        places = content.places.values()
        demes = {_deme(at): {"latitude": at[0], "longitude": at[1]} for at in places}
        meta["geo_resolutions"] = [{"key": _PLACE, "demes": demes}]
    return meta


def _traits(content: Content) -> Iterator[_Trait]:
    tree = content.tree
    yield from (_column(content, coloring) for coloring in content.colorings)
    if tree.support is not None:
        nodes = np.flatnonzero(np.isfinite(tree.support)).tolist()
        yield _Trait("support", "continuous", {node: tree.support[node] for node in nodes})
    shown = SUPPORT_TEXT, MUTATIONS, DIVERGENCE, None if content.node_dates is None else DATE
    for name, column in (*tree.node_values.items(), *tree.branch_values.items()):
        values = {node: v for node, v in enumerate(column) if isinstance(v, int | float | str)}
        if values and name not in shown:
            words = any(isinstance(value, str) for value in values.values())
            yield _Trait(name, "categorical" if words else "continuous", values)


def _column(content: Content, coloring: Coloring) -> _Trait:
    cells = {leaf: coloring.values[code] for leaf, code in enumerate(coloring.codes) if code >= 0}
    if coloring.column == content.date_column and content.dates:
        parts = {leaf: content.calendar_parts(leaf) for leaf in cells}
        dates = {leaf: "-".join([*part, "XX", "XX"][:3]) for leaf, part in parts.items() if part}
        if any(len(part) == 3 for part in parts.values()):
            return _Trait(coloring.column, "temporal", dates)
    numbers = {leaf: x for leaf, cell in cells.items() if not math.isnan(x := number(cell))}
    if coloring.marks and coloring.marks[0].color in RAMP and 2 * len(numbers) > len(cells):
        return _Trait(coloring.column, "continuous", numbers)
    pairs = zip(coloring.values, coloring.mark_of, strict=True)
    scale = [(value, coloring.marks[mark].color) for value, mark in pairs if mark >= 0]
    return _Trait(coloring.column, "categorical", cells, scale)


def _node(content: Content, traits: dict[str, _Trait], node: int) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if content.divergence is not None:
        found["div"] = content.divergence[node]
    if content.node_dates is not None:
        found["num_date"] = {"value": content.node_dates[node]}
    if place := content.places.get(content.node_names[node]):
        found[_PLACE] = {"value": _deme(place)}
    return found | {key: {"value": t.values[node]} for key, t in traits.items() if node in t.values}


def _branch(mutations: list[Mutation], dna: bool, **labels: str | None) -> dict[str, Any]:
    """Changes at sites go by contig, as a gene's do. Auspice has only labels for alleles."""
    genes: dict[str, list[str]] = {}
    others = []
    for text in map(str, mutations):
        contig, _, change = text.rpartition(":")
        if ">" in change:
            others.append(text)
        else:
            gene = re.sub(r"[^a-zA-Z0-9*_.()-]", "_", contig) or ("nuc" if dna else "protein")
            genes.setdefault(gene, []).append(change)
    labels["alleles"] = ", ".join(others)
    return {"mutations": genes, "labels": {key: text for key, text in labels.items() if text}}


def _deme(place: tuple[float, float]) -> str:
    return "{:g}, {:g}".format(*place)


def _dumped(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
