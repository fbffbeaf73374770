"""The stage that sums up a run: its scores, its page, and the manifest that can repeat it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from treefit.formats.output import write_text
from treefit.formats.tables import write_table
from treefit.pipeline.environment import code_version, software
from treefit.pipeline.files import checksum
from treefit.pipeline.folder import (
    MANIFEST,
    REPORT,
    SCORES,
    SECTION,
    Record,
    read_record,
    write_record,
)

COLUMNS = (
    *("sample", "method", "shape", "polish", "norm", "weights", "error", "lower_bound", "gap"),
    *("l1", "l2", "linf", "distortion", "taxa", "unit", "tree", "log_likelihood"),
)
#: Pages and summaries show times, and so differ from run to run. These results do not.
_REPEATABLE = ".nwk", ".tsv", ".fasta", "certificate.json"


@dataclass(frozen=True)
class Failure:
    """Why a sample or a group has no results."""

    cause: str
    #: Whether it is the user's to mend, not a crash or a kill.
    input_fault: bool = False
    log: str | None = None


def write_summary(root: Path, plan: Record, failed: Mapping[str, Failure]) -> None:
    """Sum up the folders of the plan, of which all but the failed ones have finished."""
    from treefit.report.page import failed_section, render_page

    folders = list(plan["results"])
    records = {name: read_record(root / name / SECTION) for name in folders if name not in failed}
    sections = [
        failed_section(name, **vars(failed[name])) if name in failed else records[name]["section"]
        for name in folders
    ]
    rows = [row for record in records.values() for row in record["scores"]]
    write_table(rows, root / SCORES, COLUMNS)
    write_text(render_page(sections), root / REPORT)
    failures = {name: failure.cause for name, failure in failed.items()}
    write_record(_manifest(root, plan, records) | {"failures": failures}, root / MANIFEST)


def _manifest(root: Path, plan: Record, finished: Mapping[str, Record]) -> Record:
    here, config = software(), plan["config"]
    results = [f"{name}/{file}" for name in finished for file in plan["results"][name]]
    # Generated inputs were not there to be summed when the run was planned.
    rows = (row for row in config["samples"] if row["sample"] in finished)
    generated = [row["input"] for row in rows] if config.get("generated_inputs") else []
    used = {name: record["software"] for name, record in finished.items()}
    return {
        "treefit": code_version(),
        "software": here,
        "other_software": {name: versions for name, versions in used.items() if versions != here},
        "config": config | {"generated_inputs": False},
        "inputs": plan["inputs"] | {path: checksum(path) for path in generated},
        "results": {p: checksum(root / p) for p in (SCORES, *results) if p.endswith(_REPEATABLE)},
        "dropped": plan["dropped"],
    }
