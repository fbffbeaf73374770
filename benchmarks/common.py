"""Clocks, tables and the choice of rows, for every benchmark."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def cpu_seconds(job):
    """The processor time of `job()` in this process, and its value."""
    started = time.process_time()
    value = job()
    return time.process_time() - started, value


def wall_seconds(job):
    """The time of `job()` by the clock, and its value."""
    started = time.perf_counter()
    value = job()
    return time.perf_counter() - started, value


def run_measured(command):
    """Run a command. Return its seconds by the clock and the peak bytes of its largest process."""
    # A child's peak starts from its parent's size, so a small process stands in between.
    words = [sys.executable, "-c", _MEASURE, *map(str, command)]
    seconds, peak = subprocess.check_output(words).split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024)


def corpus():
    """The folder of public data, which holds real/ and reference.tsv."""
    if "TREEFIT_CORPUS" not in os.environ:
        sys.exit("set TREEFIT_CORPUS to the folder of public data")
    return Path(os.environ["TREEFIT_CORPUS"])


def scaled(size):
    """The size times BENCH_SCALE, with which a long benchmark can be tried out quickly."""
    return round(size * float(os.environ.get("BENCH_SCALE", 1)))


def chosen(names, description=None):
    """The names given on the command line, or all of them."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of: {', '.join(names)}")
    rows = parser.parse_args().rows
    if unknown := [row for row in rows if row not in names]:
        parser.error(f"no row is named {unknown[0]}")
    return rows or list(names)


def print_table(header, rows):
    """Print a Markdown table, each row as soon as it is ready."""

    def print_row(cells):
        texts = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)
        print("|", " | ".join(texts), "|", flush=True)

    print_row(header)
    print("|" + "---|" * len(header))
    for row in rows:
        print_row(row)
