"""From the arguments of `treefit run` to a config."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from treefit.formats.text import extension, open_text
from treefit.pipeline import ROOT
from treefit.pipeline.config import Config, checked, read_config
from treefit.runtime.errors import InputError

EXAMPLE = ROOT / "config" / "samples.tsv"


def settings(file: Path | None, flags: Mapping[str, Any], pairs: Sequence[str]) -> Config:
    """The file's settings, overridden by flags and then by KEY=VALUE pairs."""
    config = (read_config(file) if file else {}) | checked(flags, Path())
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {pair!r}")
        config |= checked({key: value}, Path())
    return config


def samples(config: Config, inputs: Sequence[Path], sheet: Path | None, example: bool) -> Config:
    """The `samples` key, where the command line replaces the config's."""
    if bool(inputs) + bool(sheet) + example > 1:
        raise InputError("give inputs, --samples or --example, and only one of them")
    if len(inputs) == 1 and _is_sheet(inputs[0]):
        sheet = inputs[0]
    if sheet or example:
        return {"samples": str(sheet or EXAMPLE)}
    if inputs:
        return {"samples": [{"input": str(path)} for path in inputs]}
    if "samples" not in config:
        raise InputError("give an input file, a sheet with --samples, or --example")
    return {}


def _is_sheet(path: Path) -> bool:
    """Whether the file is a table whose first lines head the two columns of a sheet."""
    if extension(path) not in (".csv", ".tsv") or not path.is_file():
        return False
    with open_text(path) as stream:
        lines = stream.read(1000).lower().splitlines()
    return any({"sample", "input"} <= set(re.split(r'[\s,;"]+', line)) for line in lines)
