"""Refuse work that cannot fit in memory, before allocating for it."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from treefit.runtime.errors import InputError, UnsuitedError

#: The address space that Python, NumPy, SciPy and the compiler take before any work is done.
_ADDRESS_SPACE_TO_START = 500 * 10**6


class Allowance(NamedTuple):
    """The bytes that this process may use, and what sets that, as in "this machine has"."""

    size: int
    set_by: str


def memory_allowance() -> Allowance:
    """The least of the machine's memory, a container's or a batch job's limit, and `ulimit`."""
    found = list(_fixed_allowances())
    if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        import psutil

        left = max(0, limit - psutil.Process().memory_info().vms)
        found.append(Allowance(left, "`ulimit -v` leaves"))
    return min(found)


def require_memory(size: float, work: str, way_out: str) -> None:
    """Raise unless `size` bytes fit. `way_out` says what would."""
    allowed, set_by = memory_allowance()
    if size > allowed:
        raise UnsuitedError(
            f"{work} needs about {_gigabytes(size)} of memory and {set_by} "
            f"{_gigabytes(allowed)}; {way_out}"
        )


def require_room_to_start() -> None:
    """Refuse a `ulimit -v` under which the libraries would fail to load, each in its own way."""
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    if limit != resource.RLIM_INFINITY and limit < _ADDRESS_SPACE_TO_START:
        raise InputError(
            f"`ulimit -v` allows {_gigabytes(limit)} of memory, and starting takes "
            f"{_gigabytes(_ADDRESS_SPACE_TO_START)}; raise it, or ask for more for the job"
        )


def out_of_memory() -> str:
    """What to tell the user when an allocation has failed all the same."""
    allowed, set_by = memory_allowance()
    return (
        f"ran out of memory, of which {set_by} {_gigabytes(allowed)}; allow more, or use fewer taxa"
    )


def cgroup_limits(membership: str, root: Path) -> Iterator[int]:
    """The memory limits of the control groups that `/proc/self/cgroup` lists, and their parents."""
    for line in membership.splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        # Version 1 names its controllers, and version 2 does not.
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        group = PurePosixPath(path.lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # A group without a limit has no file, or "max".
                yield int((root / controllers / folder / name).read_text())


@cache
def _fixed_allowances() -> tuple[Allowance, ...]:
    own = Path("/proc/self/cgroup")
    limits = cgroup_limits(own.read_text() if own.exists() else "", Path("/sys/fs/cgroup"))
    return (
        Allowance(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), "this machine has"),
        *(Allowance(limit, "this job or container is allowed") for limit in limits),
    )


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.{0 if size >= 1e10 else 1 if size >= 1e9 else 2}f} GB"
