"""The record of a run from which it can be repeated."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from treefit.pipeline.environment import code_version, software
from treefit.pipeline.files import checksum
from treefit.pipeline.folder import MANIFEST, SCORES, Folder, Record, write_record


def write_manifest(
    root: Path, run: Record, finished: Mapping[str, Record], failed: Mapping[str, str]
) -> None:
    """`finished` holds the status of each finished folder's last job."""
    here, config = software(), run["config"]
    results = [
        path
        for name in finished
        for path in _results(Folder(root / name), run["units"][name]["jobs"])
    ]
    # Generated inputs were not there to be summed when the run was planned.
    unseen = (row["input"] for row in config["samples"] if row["sample"] in finished)
    inputs = {path: checksum(path) for path in unseen if path not in run["inputs"]}
    manifest = {
        "treefit": code_version(),
        "software": here,
        "other_software": {
            name: record["software"]
            for name, record in finished.items()
            if record["software"] != here
        },
        "config": config | {"generated_inputs": False},
        "inputs": run["inputs"] | inputs,
        "results": {
            path.relative_to(root).as_posix(): checksum(path) for path in (root / SCORES, *results)
        },
        "failures": failed,
    }
    write_record(manifest, root / MANIFEST)


def _results(folder: Folder, jobs: list[str]) -> Iterator[Path]:
    """The trees and tables. Pages and figures show times, and so differ from run to run."""
    for job in jobs:
        for name in folder.read(job)["files"]:
            if name.endswith((".nwk", ".tsv")):
                yield folder.path / name
