"""1,000 bootstrap replicates of laurasiatherian.fasta, as a whole command."""

import sys
import tempfile
from pathlib import Path

from benchmarks.common import chosen, corpus, print_table, run_measured

ROWS = {
    "nj": ["--method", "nj"],
    "nj-transfer": ["--method", "nj", "--transfer"],
    "robust": ["--method", "robust"],
}


def seconds(flags, replicates=1000):
    with tempfile.TemporaryDirectory() as folder:
        files = corpus() / "real" / "laurasiatherian.fasta", "-o", Path(folder, "tree.nwk")
        command = [sys.executable, "-m", "treefit", "-q", "fit", *files, "--no-bound", *flags]
        return run_measured([*command, "--bootstrap", replicates])[0]


if __name__ == "__main__":
    names = chosen(ROWS, __doc__)
    for name in names:
        seconds(ROWS[name], 2)  # Compiles the kernels.
    print_table(["1,000 replicates", "seconds"], ([name, seconds(ROWS[name])] for name in names))
