"""The largest inputs, and start-up. Each job is a process of its own, with kernels compiled.

Set BENCH_SCALE below 1 for smaller inputs.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import data
from benchmarks.common import chosen, print_table, run_measured, scaled
from treefit.formats.alignments import write_fasta

TREEFIT = sys.executable, "-m", "treefit", "--quiet"


def row(job, value, limit, unit):
    met = "yes" if value <= limit else "NO"
    return job, f"{value:.3g} {unit}", f"at most {limit} {unit}", met


_FIT_POINTS = """
import pathlib, sys, numpy, treefit
from benchmarks.common import cpu_seconds
points = numpy.load(sys.argv[1])
treefit.fit_points(points[:2000])
seconds, _ = cpu_seconds(lambda: treefit.fit_points(points, threads=1))
pathlib.Path(sys.argv[2]).write_text(str(seconds))
"""


def million_points(folder):
    """The CPU time of `fit_points` on one thread, then the whole command."""
    points, note, seconds = folder / "points.npy", folder / "seconds.json", []
    for count in scaled(100_000), scaled(1_000_000):
        np.save(points, data.clustered_points(count))
        run_measured([sys.executable, "-c", _FIT_POINTS, points, note])
        seconds.append(json.loads(note.read_text()))
        yield f"euclidean, {count:,} points, CPU time", f"{seconds[-1]:.3g} s", "", ""
    yield row("euclidean, ten times the points", seconds[1] / seconds[0], 20, "times")
    fit = "fit", points, "--points", "--method", "euclidean", "-o", folder / "tree.nwk"
    clock, peak = run_measured([*TREEFIT, *fit, "--threads", 2])
    yield f"treefit fit, {count:,} points, two threads", f"{clock:.3g} s", "", ""
    yield row(f"treefit fit, {count:,} points, memory", peak / 1e9, 4, "GB")


def fit_alignment(folder, taxa, *flags):
    """Seconds and peak bytes of `treefit fit`, after a small run has compiled the kernels."""
    for size in 20, taxa:
        write_fasta(data.alignment(size, 1500), path := folder / f"{size}.fasta")
        measured = run_measured([*TREEFIT, "fit", path, "-o", folder / "tree.nwk", *flags])
    return measured


def streamed_fkw(folder):
    taxa, flags = scaled(100_000), ("--method", "fkw", "--shape", "ultrametric", "--threads", 2)
    seconds, peak = fit_alignment(folder, taxa, *flags)
    job = f"fkw ultrametric, {taxa:,} x 1,500, two threads"
    yield row(job, seconds / 60, 10, "min")
    yield row(f"{job}, memory", peak / 1e9, 1, "GB")


def start_up(folder):
    """The median of five runs."""
    yield row(
        "treefit --help",
        np.median([run_measured([*TREEFIT, "--help"])[0] for _ in range(5)]),
        0.3,
        "s",
    )
    seconds = [fit_alignment(folder, 20, "--method", "nj")[0] for _ in range(5)]
    yield row("treefit fit --method nj, 20 taxa", np.median(seconds), 2, "s")


ROWS = {"start-up": start_up, "million": million_points, "fkw": streamed_fkw}

if __name__ == "__main__":
    names = chosen(ROWS, __doc__)
    with tempfile.TemporaryDirectory() as scratch:
        rows = (cells for name in names for cells in ROWS[name](Path(scratch)))
        print_table(("job", "measured", "target", "met"), rows)
