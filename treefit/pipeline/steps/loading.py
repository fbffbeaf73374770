"""From a job's settings and folder to the package's objects."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from treefit.api.inputs import InputOptions, load_source
from treefit.formats.binary import read_binary
from treefit.formats.limits import read_limits
from treefit.formats.matrices import read_weights
from treefit.formats.points import read_points
from treefit.formats.trees import read_tree
from treefit.model.points import Points
from treefit.model.source import DistanceSource
from treefit.model.tree import Tree
from treefit.pipeline.folder import Folder, Record, fit_job


def input_options(source: Record) -> InputOptions:
    chosen = {key.name: source[key.name] for key in fields(InputOptions) if key.name in source}
    conversions = {"mask": Path, "constant_sites": tuple}
    return InputOptions(
        **{k: conversions[k](v) if k in conversions else v for k, v in chosen.items()}
    )


def read_source(source: Record) -> DistanceSource:
    """The user's input, which gives distances as they are asked for."""
    if source["points"]:
        return Points(*read_points(source["input"]))
    return load_source(source["input"], input_options(source))


def distances(folder: Folder, source: Record | None) -> DistanceSource:
    """The input if the settings say how to read it, otherwise the sample's matrix."""
    return read_source(source) if source else read_binary(folder.matrix)


def problem(settings: Record, names: tuple[str, ...]) -> dict[str, Any]:
    """The arguments that fits and bounds share."""
    arguments = {"shape": settings["shape"], "norm": float(settings["norm"])}
    if weights := settings.get("weights"):
        power = settings["power"]
        arguments["weights"] = read_weights(weights) if power is None else power
    if limits := settings.get("limits"):
        arguments["limits"] = read_limits(limits, names)
    return arguments


def stored_tree(folder: Folder, entry: Record) -> Tree:
    """A tree that a status lists, with its leaves in the order of their names."""
    tree = read_tree(folder.path / entry["file"])
    return replace(tree.restricted(sorted(tree.names)), rooted=entry["rooted"])


def tree_entries(folder: Folder, methods: Sequence[str]) -> list[Record]:
    """What the statuses say of each method's trees, skipped ones too, and of the best fit."""
    return [entry for name in (*methods, "best") for entry in folder.read(fit_job(name))["trees"]]
