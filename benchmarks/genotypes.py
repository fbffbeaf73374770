"""Time and memory of `treefit distances` on simulated VCFs, allele profiles and assemblies."""

import resource
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import chosen, print_table, run_measured, scaled

LOCI, SITES, GENOME = 1750, 100_000, 3_000_000


def write_vcf(path, samples):
    """Diploid calls of a haploid organism: 2% are missing and 0.5% are mixed."""
    rng, sites = np.random.default_rng(0), min(SITES, 50 * samples)
    calls = np.array([b"\t0/0", b"\t1/1", b"\t./.", b"\t0/1"])
    names = "\t".join(f"s{k}" for k in range(samples))
    with path.open("wb") as stream:
        stream.write(
            "##fileformat=VCFv4.2\n##contig=<ID=c,length=4400000>\n"
            '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
            f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n".encode()
        )
        for site in range(sites):
            row, noise = np.zeros(samples, dtype=int), rng.random(samples)
            start = rng.integers(samples)
            row[start : start + int(samples ** rng.random())] = 1
            row[noise < 0.025], row[noise < 0.005] = 2, 3
            stream.write(b"c\t%d\t.\tA\tG\t.\tPASS\t.\tGT" % (1 + 40 * site))
            stream.write(calls[row].tobytes() + b"\n")


def write_profiles(path, samples):
    """Each profile is an earlier one with a few new alleles, or at times many. 1% are missing."""
    rng, newest = np.random.default_rng(0), np.ones(LOCI, dtype=np.uint16)
    alleles, words = (
        np.ones((samples, LOCI), dtype=np.uint16),
        np.arange(2**16).astype(str).astype(object),
    )
    with path.open("w") as stream:
        stream.write("\t".join(["FILE", *(f"locus{k}" for k in range(LOCI))]) + "\n")
        for k, row in enumerate(alleles):
            row[:] = alleles[rng.integers(max(k, 1))]
            changed = rng.random(LOCI) < (0.3 if rng.random() < 0.05 else 0.003)
            newest[changed] += 1
            row[changed] = newest[changed]
            stream.write("\t".join([f"s{k}", *words[row * (rng.random(LOCI) > 0.01)]]) + "\n")


def write_assemblies(folder, samples):
    rng, letters = np.random.default_rng(0), np.frombuffer(b"ACGT", dtype=np.uint8)
    genome = letters[rng.integers(4, size=GENOME if samples > 4 else 1000)]
    folder.mkdir()
    for k in range(samples):
        genome[rng.integers(len(genome), size=len(genome) // 1000)] = letters[k % 4]
        (folder / f"s{k}.fasta").write_bytes(b">contig\n" + genome.tobytes() + b"\n")


#: For each row: how to write the input, and its samples.
ROWS = {
    "vcf": (write_vcf, 2000),
    "profiles": (write_profiles, 10_000),
    "assemblies": (write_assemblies, 100),
}


def rows(names):
    for name in names:
        write, samples = ROWS[name]
        # A tiny input goes first, so that compiling is not timed.
        for count in 4, scaled(samples):
            with tempfile.TemporaryDirectory() as scratch:
                write(path := Path(scratch, "input"), count)
                words = "distances", path, "-o", f"{path}.tfm"
                before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
                seconds, peak = run_measured([sys.executable, "-m", "treefit", "-q", *words])
                cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        yield name, count, seconds, cpu, peak / 1e9


if __name__ == "__main__":
    header = "input", "samples", "seconds", "CPU seconds", "memory, GB"
    print_table(header, rows(chosen(ROWS, __doc__)))
