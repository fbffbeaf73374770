"""Each job's declared resources against its measured ones: python -m benchmarks.resources [TAXA...]

Declared memory should be 1 to 3 times the peak, wherever it is above the floor. The estimates come
from the `Cost` lines of treefit/methods/registry.py and treefit/pipeline/costs.py. For memory that
grows as n^2, a line's `megabytes` should be the `bytes / taxa^2` of its largest row.
"""

import tempfile
from pathlib import Path

from treefit.pipeline.costs import LEAST_MEGABYTES

from benchmarks.common import chosen, print_table
from benchmarks.workflow import alignments, timed
from treefit.methods.registry import BASE_MEMORY
from treefit.pipeline.folder import Folder
from treefit.pipeline.plan import Plan

SIZES = ["20", "100", "300", "1000", "3000", "10000"]


def rows(taxa):
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        (path,) = alignments(Path(scratch), 1, taxa, 1500)
        seconds, gigabytes = timed(out, path)
        page = (out / "report.html").stat().st_size / 1e6
        whole = f"the whole run: {seconds:.0f} s by the clock, a page of {page:.1f} MB"
        yield taxa, whole, "", round(1000 * gigabytes), "", "", "", ""
        ((name, unit),) = Plan({"samples": [{"input": str(path)}]}, out).units.items()
        for job in unit.jobs.values():
            status = Folder(out / name).read(job.name)
            declared, peak = job.need.megabytes(1, job.need.threads(2)), status["peak_bytes"] / 1e6
            right = peak <= declared <= max(LEAST_MEGABYTES, 3 * peak)
            per_pair = max(0.0, status["peak_bytes"] - BASE_MEMORY) / taxa**2
            memory = declared, round(peak), "yes" if right else "NO", round(per_pair)
            yield (
                taxa,
                job.name,
                *memory,
                round(job.need.seconds, 1),
                round(status["cpu_seconds"], 1),
            )


if __name__ == "__main__":
    header = ["taxa", "job", "declared MB", "peak MB", "in range", "bytes / taxa^2"]
    header += ["estimated s", "CPU s"]
    print_table(header, (row for taxa in chosen(SIZES, __doc__) for row in rows(int(taxa))))
