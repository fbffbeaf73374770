"""Reading the config and checking it against its schema."""

import difflib
import math
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from treefit.distance.catalogue import MODELS
from treefit.formats.text import blaming, open_text
from treefit.methods.registry import METHODS
from treefit.model.settings import weight_power
from treefit.pipeline import WORKFLOW
from treefit.runtime.errors import InputError

Config = dict[str, Any]

#: Keys that speak of the whole run, and so cannot be columns of the sample sheet.
RUN_KEYS: tuple[str, ...] = ("samples", "output", "generated_inputs", "consensus", "job_minutes")
RUN_KEYS += ("most_parts", "batch_samples")

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_UNSET = (None, "", "null", "~")


@cache
def schema(name: str) -> dict[str, Any]:
    """The schema of `config` or `samples`, told of the package's methods and models."""
    text = (WORKFLOW / "schemas" / f"{name}.schema.yaml").read_text(encoding="utf-8")
    rules: dict[str, Any] = yaml.safe_load(text)
    if name == "config":
        keys = rules["properties"]
        keys["methods"]["items"]["enum"] = keys["phylogeny"]["enum"] = list(METHODS)
        keys["model"]["enum"] = list(MODELS)
    return rules


def defaults() -> Config:
    keys = schema("config")["properties"]
    return {key: rule["default"] for key, rule in keys.items() if "default" in rule}


def read_config(path: Path) -> Config:
    """A YAML or JSON file's checked settings.

    Paths start from the working folder, as in Snakemake, or else from the file's.
    """
    with open_text(path) as stream:
        try:
            # Every value stays text until its key says what it is: `007` and `NO` are fine names.
            given = yaml.load(stream, _Loader)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            place = f"line {mark.line + 1}: " if mark else ""
            problem = getattr(error, "problem", None) or str(error).splitlines()[0]
            raise InputError(f"{place}is not valid YAML: {problem}") from None
    with blaming(path):
        if not isinstance(given or {}, dict):
            raise InputError("should hold lines of the form `key: value`")
        return checked(given or {}, Path(), path.parent)


def checked(given: Mapping[str, Any], *folders: Path) -> Config:
    """The settings with their keys' types, and with paths made absolute by `locate`."""
    rules, settings = schema("config")["properties"], {}
    for spelling, value in given.items():
        key = key_name(str(spelling))
        if key not in rules:
            raise InputError(f"unknown config key {spelling!r}{suggestion(key, rules)}")
        if key in settings:
            raise InputError(f"{key} is set twice")
        if value in _UNSET:
            continue
        value = _typed(value, rules[key])
        if error := best_match(Draft202012Validator(rules[key]).iter_errors(value)):
            raise InputError(f"{key}: {error.message}")
        if isinstance(value, float) and not (math.isfinite(value) or (key == "norm" and value > 0)):
            raise InputError(f"{key}: must be a finite number")
        if isinstance(value, str) and names_file(key, value):
            value = locate(value, *folders)
        elif key == "samples":
            value = [_located(row, folders) for row in value]
        settings[key] = "inf" if key == "norm" and value == math.inf else value
    return settings


def key_name(spelling: str) -> str:
    """The key that a flag's name or a column's heading stands for."""
    key = spelling.strip().lower().replace("-", "_").replace(" ", "_")
    return "methods" if key == "method" else key


def suggestion(key: str, keys: Collection[str]) -> str:
    near = difflib.get_close_matches(key, keys, 1, 0.75)
    return f"; did you mean {near[0]!r}?" if near else ""


def names_file(key: str, value: str) -> bool:
    """Whether this setting is a path."""
    if key == "weights":
        return weight_power(value) is None
    rule = schema("samples")["properties"].get(key) or schema("config")["properties"].get(key, {})
    return bool(rule.get("format") == "path")


def locate(name: str, *folders: Path) -> str:
    """The absolute path of a file, in the first of the folders that has it."""
    paths = [folder.absolute() / Path(name).expanduser() for folder in folders]
    return str(next((path for path in paths if path.exists()), paths[0]))


def _located(row: Mapping[str, Any], folders: tuple[Path, ...]) -> Config:
    return {
        key: locate(cell, *folders) if isinstance(cell, str) and names_file(key, cell) else cell
        for key, cell in row.items()
        if cell not in _UNSET or key == "sample"
    }


def _typed(value: Any, rule: Mapping[str, Any]) -> Any:
    """Text as the type that the schema asks for. What does not convert is left for it to refuse."""
    kind = rule.get("type")
    if kind == "array":
        items = value if isinstance(value, list) else str(value).replace(",", " ").split()
        return [_typed(item, rule["items"]) for item in items]
    if not isinstance(value, str):
        return value
    if "enum" in rule:
        return next((item for item in rule["enum"] if item.lower() == value.lower()), value)
    if kind == "boolean":
        return _TRUTH.get(value.lower(), value)
    with suppress(ValueError):
        if kind == "integer":
            return int(value.removesuffix(".0"))
        if kind == "number" and not math.isnan(number := float(value.replace(".inf", "inf"))):
            return int(number) if number.is_integer() else number
    return value


class _Loader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        for key, count in Counter(str(key.value) for key, _ in node.value).items():
            if count > 1:
                raise InputError(f"{key} is set twice")
        return super().construct_mapping(node, deep)
