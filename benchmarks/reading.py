"""Time and memory to read each format, at a size and at ten times that size."""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.common import chosen, print_table, run_measured
from treefit import DistanceMatrix, write_matrix

SITES = 3000

# The reader runs in a new process, which imports everything before its clock starts.
READ = """
import pathlib, sys, time, Bio.AlignIO
from treefit.formats.readers import read_input
started = time.process_time()
sys.argv[2:] and read_input(sys.argv[2])
pathlib.Path(sys.argv[1]).write_text(str(time.process_time() - started))
"""


def sequences(taxa):
    letters = np.frombuffer(b"ACGT-", dtype=np.uint8)
    for taxon in range(taxa):
        row = letters[np.random.default_rng(taxon).integers(5, size=SITES)]
        yield f"taxon{taxon}", row.tobytes().decode()


def alignment(opening, record, closing=""):
    def write(path, taxa):
        with path.open("w") as stream:
            stream.write(opening.format(taxa, SITES))
            for name, row in sequences(taxa):
                wrapped = "\n".join(row[start : start + 60] for start in range(0, SITES, 60))
                stream.write(record.format(name, row, wrapped))
            stream.write(closing)

    return write


def matrix(path, taxa):
    """Distances with 17 digits, the slowest to parse."""
    write_matrix(DistanceMatrix(np.random.default_rng(0).random(taxa * (taxa - 1) // 2)), path)


NEXUS = "#NEXUS\nbegin data; dimensions ntax={} nchar={}; format datatype=dna;\nmatrix\n"

#: For each row: the file's name, how to write it, and the taxa of the small and the large file.
FILES = {
    "fasta": ("a", alignment("", ">{0}\n{2}\n"), 2000, 20_000),
    "phylip": ("a", alignment("{} {}\n", "{0} {1}\n"), 2000, 20_000),
    "nexus": ("a", alignment(NEXUS, "{0} {1}\n", ";\nend;\n"), 2000, 20_000),
    "clustal": ("a", alignment("CLUSTAL W\n\n", "{0:12}{1}\n"), 2000, 20_000),
    "stockholm": ("a", alignment("# STOCKHOLM 1.0\n", "{0} {1}\n", "//\n"), 2000, 20_000),
    "mega": ("a", alignment("#mega\n", "#{0}\n{2}\n"), 2000, 20_000),
    "tsv-matrix": ("m.tsv", matrix, 1581, 5000),
    "phylip-matrix": ("m.phy", matrix, 1581, 5000),
    "nexus-matrix": ("m.nex", matrix, 1581, 5000),
}


def measure(folder, *path):
    _, peak = run_measured([sys.executable, "-c", READ, folder / "seconds", *path])
    return float((folder / "seconds").read_text()), peak


def rows(names):
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as writer:
        folder = Path(scratch)
        _, idle = measure(folder)
        for name in names:
            file, _, *sizes = FILES[name]
            for taxa in sizes:
                # A child's peak memory starts from its parent's, so the parent stays small.
                writer.submit(write_file, name, folder / file, taxa).result()
                seconds, peak = measure(folder, folder / file)
                yield name, taxa, (folder / file).stat().st_size / 1e6, seconds, (peak - idle) / 1e6


def write_file(name, path, taxa):
    FILES[name][1](path, taxa)


if __name__ == "__main__":
    header = "format", "taxa", "file, MB", "CPU seconds", "added memory, MB"
    print_table(header, rows(chosen(FILES, __doc__)))
