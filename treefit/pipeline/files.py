"""Checksums and sizes of the user's files, kept until a file changes."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from treefit.formats.sizes import Size, input_size
from treefit.formats.text import blaming, extension
from treefit.pipeline.config import Config
from treefit.pipeline.environment import code_version
from treefit.pipeline.folder import read_record, write_record
from treefit.runtime.errors import InputError

#: Taxa and sites.
_UNSEEN = 100, 1000


def checksum(path: str | Path) -> str:
    """SHA-256, as `sha256sum` prints it."""
    with blaming(path), Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


class FileFacts:
    """Every cluster job plans the run afresh, so none should have to read the inputs for it."""

    def __init__(self, cache: Path) -> None:
        self._cache, self._changed = cache, False
        self._files: dict[str, dict[str, Any]] = (
            read_record(cache)["files"] if cache.exists() else {}
        )

    def checksum(self, path: str) -> str:
        return str(self._fact(path, "sha256", lambda: checksum(path)))

    def size(self, config: Config) -> Size:
        """The size of a sample's input. One that is still to be generated is taken to be small."""
        path, format = config["input"], config.get("format")
        points = config["points"] or extension(path) == ".npy"
        if config["generated_inputs"] and not Path(path).exists():
            return Size("points" if points else "alignment", *_UNSEEN)
        question = f"size {format} {points} {code_version()}"
        return Size(*self._fact(path, question, lambda: input_size(path, format, points)))

    def save(self) -> None:
        if self._changed:
            write_record({"files": self._files}, self._cache)

    def _fact(self, path: str, question: str, find: Callable[[], object]) -> Any:
        with blaming(path):
            stat = Path(path).stat()
            if not Path(path).is_file():
                raise InputError("is not a regular file, which the workflow needs")
        # The change time also moves when a copy keeps the old modification time.
        stamp = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
        if self._files.get(path, {}).get("stamp") != stamp:
            self._files[path] = {"stamp": stamp}
        if question not in self._files[path]:
            self._files[path][question], self._changed = find(), True
        return self._files[path][question]
