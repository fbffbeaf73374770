"""One job, as its step sees it."""

from dataclasses import dataclass, field
from pathlib import Path

from treefit.pipeline.folder import Folder, Record


@dataclass(frozen=True)
class Task:
    folder: Folder
    name: str
    settings: Record
    #: What it has made, from the folder.
    files: list[str] = field(default_factory=list)

    def output(self, path: str | Path) -> Path:
        """The place for a file of the folder, which the status will list."""
        path = self.folder.path / path
        self.files.append(path.relative_to(self.folder.path).as_posix())
        return path

    def parts(self, job: str) -> list[Record]:
        """The statuses of the jobs that this one's work was split into, if it was."""
        return [self.folder.read(f"{job}.{part}") for part in range(self.settings["parts"])]
