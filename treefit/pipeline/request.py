"""From the arguments of `treefit run` to a config."""

from collections.abc import Sequence
from pathlib import Path

from treefit.formats.sheets import is_sheet
from treefit.pipeline import ROOT
from treefit.runtime.errors import InputError
from treefit.stages.config import Config, checked, read_config

EXAMPLE = ROOT / "config" / "samples.tsv"


def settings(file: Path | None, flags: Config, pairs: Sequence[str]) -> Config:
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
    if len(inputs) == 1 and is_sheet(inputs[0]):
        sheet = inputs[0]
    if sheet or example:
        return {"samples": str(sheet or EXAMPLE)}
    if inputs:
        return {"samples": [{"input": str(path)} for path in inputs]}
    if not config.keys() & {"samples", "input"}:
        raise InputError("give an input file, a sheet with --samples, or --example")
    return {}
