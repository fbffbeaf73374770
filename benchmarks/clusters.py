"""`treefit cluster` on simulated profiles of 1,750 loci, with every output, as a whole command."""

import json
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import chosen, print_table, run_measured, scaled

LOCI, MISSING, THRESHOLDS = 1750, 0.005, "4,7,14"
#: An isolate descends from a random earlier one, with about so many new alleles, at these odds.
STEPS = [1.5, 12, 80, 1000]
MIXED, CLONAL = [0.45, 0.2, 0.3, 0.05], [0.9, 0.1, 0, 0]
ROWS = {
    "10000": (10_000, MIXED),
    "10000-clonal": (10_000, CLONAL),
    "50000": (50_000, MIXED),
    "50000-clonal": (50_000, CLONAL),
}


def write_profiles(path, isolates, odds):
    rng, alleles = np.random.default_rng(0), np.ones((isolates, LOCI), np.uint16)
    highest = np.ones(LOCI, np.uint16)
    for k in range(1, isolates):
        loci = rng.choice(LOCI, rng.poisson(rng.choice(STEPS, p=odds)), replace=False)
        highest[loci] += 1
        alleles[k] = alleles[rng.integers(k)]
        alleles[k, loci] = highest[loci]
    cells = np.array([str(allele) for allele in range(highest.max() + 1)], dtype=object)
    with path.open("w") as file:
        print("FILE", *(f"locus{k}" for k in range(LOCI)), sep="\t", file=file)
        for k, row in enumerate(alleles):
            file.write("\t".join([f"i{k}", *cells[row * (rng.random(LOCI) > MISSING)]]) + "\n")


def children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(isolates, odds):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_profiles(folder / "alleles.tsv", isolates, odds)
        command = [sys.executable, "-m", "treefit", "-q", "cluster", folder / "alleles.tsv"]
        for output in "output", "changes", "neighbours", "line-list":
            command += [f"--{output}", folder / f"{output}.tsv"]
        before = children_cpu()
        seconds, peak = run_measured([*command, "-t", THRESHOLDS, "--summary", folder / "s.json"])
        clusters = json.loads((folder / "s.json").read_text())["clusters"]
    largest = max(cluster["size"] for cluster in clusters)
    return largest, seconds, children_cpu() - before, peak / 1e9


if __name__ == "__main__":
    names = chosen(ROWS, __doc__)
    measure(300, CLONAL)  # Compiles the kernels.
    rows = ([name, *measure(scaled(ROWS[name][0]), ROWS[name][1])] for name in names)
    print_table(["isolates", "largest cluster", "seconds", "CPU seconds", "GB"], rows)
