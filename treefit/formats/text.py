"""Opening users' files, and naming the file in whatever goes wrong with it."""

import csv
import lzma
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

from xopen import xopen

from treefit.formats.output import whole_file
from treefit.runtime.errors import InputError

COMPRESSIONS = (".gz", ".bz2", ".xz")
HEAD_LINES = 40

_NOT_TEXT = "is not UTF-8 text; save it as plain text or CSV, in UTF-8"


@contextmanager
def blaming(path: str | Path) -> Iterator[None]:
    """Turn any fault in reading into an InputError that opens with the file's name."""
    label = "standard input" if str(path) == "-" else str(path)
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{label}: "):
            raise
        raise type(error)(f"{label}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{label}: {_NOT_TEXT}") from None
    except (OSError, EOFError, csv.Error, lzma.LZMAError, zlib.error) as error:
        raise InputError(
            f"{label}: cannot read: {getattr(error, 'strerror', 0) or error}"
        ) from None


@contextmanager
def open_text(path: str | Path) -> Iterator[IO[str]]:
    """Read UTF-8, compressed or not. `-` is standard input."""
    source = sys.stdin.buffer if str(path) == "-" else path
    with blaming(path), xopen(source, "rt", encoding="utf-8-sig", threads=0) as stream:
        yield stream


def peek(lines: Iterable[str]) -> tuple[list[str], Iterator[str]]:
    """The first lines that are not blank, and all the lines again. A pipe can be read only once."""
    taken, head, rest = [], [], iter(lines)
    for line in rest:
        taken.append(line)
        if line.strip():
            head.append(line)
        if len(head) == HEAD_LINES:
            break
    if not head:
        raise InputError("is empty")
    if "\0" in head[0]:
        raise InputError(_NOT_TEXT)
    return head, chain(taken, rest)


@contextmanager
def create_text(path: str | Path) -> Iterator[IO[str]]:
    """Write UTF-8, compressed as the name says, whole or not at all."""
    with (
        whole_file(path) as scratch,
        xopen(scratch, "wt", encoding="utf-8", newline="\n", threads=0) as stream,
    ):
        yield stream


def extension(path: str | Path) -> str:
    """The suffix that names the format: `.tsv` for `a.TSV.gz`."""
    path = Path(str(path).lower())
    return (path.with_suffix("") if path.suffix in COMPRESSIONS else path).suffix
