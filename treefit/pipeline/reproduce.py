"""Repeating a run from its manifest, and saying what differs."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from treefit.pipeline import launch
from treefit.pipeline.files import checksum
from treefit.pipeline.folder import MANIFEST, Record, read_record
from treefit.pipeline.migration import migrated
from treefit.runtime.errors import InputError
from treefit.stages.config import Config

_ENTRIES = {"treefit", "software", "config", "inputs", "results", "failures"}
#: The results that other programs make.
_OUTSIDE = {"alignment.fasta": "Kalign", "dated.nwk": "TreeTime"}


def reproduce(
    root: Path, output: Path | None, inputs: Path | None, cores: int | None, profile: str | None
) -> tuple[bool, list[str]]:
    """Whether the run came out the same, and the account of it."""
    old = read_record(root / MANIFEST)
    if not old.keys() >= _ENTRIES:
        raise InputError(f"{root / MANIFEST}: is damaged, or was not written by treefit")
    if output and output.exists() and any(output.iterdir()):
        raise InputError(f"{output}: is not empty; a run is reproduced from nothing")
    if not output and profile not in (None, "laptop"):
        raise InputError("give -o a folder that the cluster's nodes can reach")
    places = _find_inputs(old, inputs)
    with TemporaryDirectory(prefix="treefit-") as scratch:
        again = output or Path(scratch)
        launch.run(
            migrated(_relocated(old["config"], places), old["version"]), again, cores, profile
        )
        if not (again / MANIFEST).exists():
            return False, [*_changed_inputs(old, places), "not reproduced: no sample finished"]
        new = read_record(again / MANIFEST)
    found = _changed_inputs(old, places) + _differences(root, old, new)
    verdict = (
        "not reproduced" if found else f"reproduced: all {len(old['results'])} results are the same"
    )
    added = [f"{name}: is new" for name in new["results"] if name not in old["results"]]
    return not found, [*_changed_versions(old, new), *added, *found, verdict]


def _find_inputs(manifest: Record, folder: Path | None) -> dict[str, str]:
    """Where each input is now: in its old place or, by name and checksum, under `folder`."""
    namesakes: dict[str, list[Path]] = {}
    for path in sorted(folder.absolute().rglob("*")) if folder else ():
        namesakes.setdefault(path.name, []).append(path)
    places = {}
    for name, digest in manifest["inputs"].items():
        present = [p for p in (Path(name), *namesakes.get(Path(name).name, ())) if p.exists()]
        if not present:
            raise InputError(f"{name}: is gone; name a folder that holds it with --inputs")
        places[name] = str(next((p for p in present if checksum(p) == digest), present[0]))
    return places


def _relocated(config: Config, places: Mapping[str, str]) -> Config:
    """The config with its files in their new places."""

    def moved(settings: Mapping[str, Any]) -> Config:
        return {key: place(value) for key, value in settings.items()}

    def place(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(place, value))
        return places.get(value, value) if isinstance(value, str) else value

    return moved(config) | {"samples": [moved(row) for row in config["samples"]]}


def _changed_versions(old: Record, new: Record) -> list[str]:
    """Versions that differ, which may explain a difference but are not one."""
    before, now = ({"treefit": run["treefit"], **run["software"]} for run in (old, new))
    return [
        f"{name} was {before.get(name, 'absent')} and is now {now.get(name, 'absent')}"
        for name in before | now
        if before.get(name) != now.get(name)
    ]


def _changed_inputs(old: Record, places: Mapping[str, str]) -> list[str]:
    changed = (name for name in places if checksum(places[name]) != old["inputs"][name])
    return [f"{places[name]}: the input has changed" for name in changed]


def _excuse(name: str) -> str:
    maker = _OUTSIDE.get(Path(name).name)
    return f" ({maker} does not promise the same bytes on every machine)" if maker else ""


def _differences(root: Path, old: Record, new: Record) -> list[str]:
    """A line for each result or failure that is not as the manifest in `root` says."""
    lines = []
    for name in old["failures"] | new["failures"]:
        if name not in old["failures"]:
            lines.append(f"{name}: failed this time: {new['failures'][name]}")
        elif name not in new["failures"]:
            lines.append(f"{name}: had failed, and now finishes")
    for name, before in old["results"].items():
        if (now := new["results"].get(name)) != before:
            lines.append(f"{name}: {'differs' + _excuse(name) if now else 'was not made'}")
        if not (root / name).exists():
            lines.append(f"{name}: the stored copy is missing")
        elif checksum(root / name) != before:
            lines.append(f"{name}: the stored copy was changed after the run")
    return lines
