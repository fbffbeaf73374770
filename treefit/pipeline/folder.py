"""The result folder: where each file is, and the versioned records that jobs leave in it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from treefit.formats.output import write_json
from treefit.formats.text import blaming
from treefit.runtime.errors import InputError

Record = dict[str, Any]

#: The version of the folder's layout and of every record in it.
VERSION = 1

REPORT, SCORES, MANIFEST = RUN_FILES = ("report.html", "scores.tsv", "manifest.json")
#: Jobs' settings, caches and the lock.
PRIVATE = ".treefit"

DISTANCES, BEST_FIT, PHYLOGENY, COMPARISON, COMBINED = SAMPLE_FILES = (
    "distances.tsv",
    "best-fit.nwk",
    "phylogeny.nwk",
    "comparison.tsv",
    "combined.nwk",
)
SAMPLE_FOLDERS = ("trees", "figures", "work", "logs", "benchmarks")

#: The last line in the log of a job that finished.
DONE = "done"


def fit_job(method: str) -> str:
    """The name of the job that makes this method's tree."""
    return "best" if method == "best" else f"fit.{method}"


def write_record(record: Mapping[str, Any], path: Path) -> None:
    write_json({"version": VERSION, **record}, path)


def read_record(path: Path) -> Record:
    """A record, refusing one that a later treefit wrote."""
    with blaming(path):
        data = path.read_bytes()
        try:
            record: Record = json.loads(data)
            later = record["version"] > VERSION
        except (ValueError, KeyError, TypeError):
            raise InputError("is damaged, or was not written by treefit") from None
        if later:
            raise InputError(f"is in version {record['version']} of the format; upgrade treefit")
        return record


@dataclass(frozen=True)
class Folder:
    """A sample's or a group's folder.

    A job's last act is to write its status, which lists the files that it made. So a job is
    finished exactly when it has one.
    """

    path: Path

    @property
    def matrix(self) -> Path:
        return self.path / "work" / "distances.tfm"

    def band(self, part: int | str) -> Path:
        return self.path / "work" / f"band.{part}.tfb"

    def tree(self, label: str) -> Path:
        return self.path / "trees" / f"{label}.nwk"

    def status(self, job: str) -> Path:
        return self.path / "work" / f"{job}.json"

    def log(self, job: str) -> Path:
        return self.path / "logs" / f"{job}.log"

    def benchmark(self, job: str) -> Path:
        return self.path / "benchmarks" / f"{job}.tsv"

    def read(self, job: str) -> Record:
        return read_record(self.status(job))

    def is_current(self, job: str, digest: str) -> bool:
        """Whether the job has finished, with the settings that have this digest."""
        return self.status(job).exists() and self.read(job)["digest"] == digest

    def finished(self) -> list[str]:
        """The jobs that have a status."""
        return sorted(path.stem for path in (self.path / "work").glob("[!.]*.json"))

    def discard(self, job: str) -> None:
        """Remove what a finished job made."""
        files = self.read(job)["files"]
        self.status(job).unlink()
        for name in files:
            (self.path / name).unlink(missing_ok=True)
