"""Garbage collection for a process that is treefit's own."""

import atexit
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def collect_rarely() -> None:
    """A small job is mostly imports, whose objects are never garbage, so collections only slow it.

    The rare ones must reach old objects too, or cyclic ones such as DendroPy's trees pile up.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 0, 0)
    atexit.register(gc.freeze)
