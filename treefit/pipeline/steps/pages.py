"""The last step of a sample or a group: its rows of the scores, its figures and its page."""

from dataclasses import fields, replace
from pathlib import Path

from treefit.api.fitting import weights_label
from treefit.api.problems import make_problem
from treefit.evaluate.rooting import Rooting
from treefit.formats.binary import read_binary
from treefit.formats.output import write_text
from treefit.formats.sheets import read_metadata
from treefit.formats.trees import read_tree, write_tree
from treefit.model.gap import gap
from treefit.model.names import listing
from treefit.model.tree import Tree
from treefit.pipeline.environment import software
from treefit.pipeline.folder import COMBINED, PHYLOGENY, REPORT, Folder, Record
from treefit.pipeline.steps.loading import distances, problem, stored_tree, tree_entries
from treefit.pipeline.steps.task import Task
from treefit.report.page import render_page
from treefit.report.sample import Candidate, Sample
from treefit.report.section import render_section

_FIGURES = "phylogeny", "errors", "residuals", "fitted", "agreement", "tanglegram"


def page(task: Task) -> Record:
    folder, settings = task.folder, task.settings
    for job in set(folder.finished()) - settings["after"].keys():
        folder.discard(job)
    entries = tree_entries(folder, settings["methods"])
    if "bound" in settings["after"]:
        _add_gaps(entries, folder, settings)
    source, checks = distances(folder, settings["source"]), folder.read("check")["checks"]
    weights = settings.get("weights")
    if weights and settings["power"] is None:
        weights = Path(weights).name
    elif weights:
        weights = weights_label(settings["power"])
    metadata, reference = settings.get("metadata"), settings.get("reference")
    skipped = [Candidate(name, skipped=why) for name, why in settings["skipped"].items()]
    sample = Sample(
        folder.path.name,
        source=source,
        model=checks.get("model"),
        checks=checks,
        phylogeny=_phylogeny(folder),
        **folder.read("phylogeny")["facts"],
        candidates=[_candidate(folder, entry) for entry in entries] + skipped,
        norm=float(settings["norm"]),
        weights=weights,
        limited="limits" in settings,
        reference=read_tree(reference) if reference else None,
        comparison=folder.read("compare")["rows"],
        metadata=read_metadata(metadata, source.names) if metadata else {},
        color_by=settings.get("color_by"),
        settings=settings["stated"],
        notes=settings["notes"],
    )
    shared = {"sample": sample.name, "norm": settings["norm"], "weights": weights or "none"}
    scores = [
        {**entry, **shared, "unit": source.unit, "tree": f"{sample.name}/{entry['file']}"}
        for entry in entries
        if "file" in entry
    ]
    return _render(task, sample) | {"scores": scores}


def combine(task: Task) -> Record:
    from treefit.api.consensus import consensus_tree

    settings, names = task.settings, list(task.settings["members"])
    members = [Folder(task.folder.path.parent / name) for name in names]
    found = consensus_tree(
        [_phylogeny(member) for member in members],
        settings["consensus"],
        labels=names,
        seed=settings["seed"],
        effort=settings["effort"],
    )
    notes = list(found.notes)
    units = sorted({member.read("check")["checks"].get("unit", "") for member in members})
    if len(units) > 1:
        notes.append(f"The samples' branch lengths are in different units: {listing(units)}.")
    outgroups = (member.read("phylogeny")["facts"]["outgroup"] for member in members)
    outgroup = list(dict.fromkeys(name for outgroup in outgroups for name in outgroup))
    midpoint = settings["midpoint"] and not (outgroup or found.tree.rooted)
    tree = Rooting(outgroup, midpoint, settings["ladderize"]).apply(found.tree)
    write_tree(tree, task.output(COMBINED))
    sample = Sample(
        task.folder.path.name,
        members=names,
        phylogeny=tree,
        phylogeny_method=settings["consensus"],
        outgroup=outgroup,
        midpoint=midpoint,
        notes=notes,
    )
    return _render(task, sample) | {"consensus": found.summary()}


def _add_gaps(entries: list[Record], folder: Folder, settings: Record) -> None:
    """Set each tree of the bound's shape against it."""
    proved, matrix = folder.read("bound"), read_binary(folder.matrix)
    posed = make_problem(matrix, **problem(settings | {"shape": proved["shape"]}, matrix.names))
    for entry in entries:
        if "file" in entry and entry["shape"] == posed.shape:
            entry["lower_bound"] = proved["lower_bound"]
            entry["gap"] = gap(entry["error"], proved["lower_bound"], posed)


def _phylogeny(folder: Folder) -> Tree:
    return replace(read_tree(folder.path / PHYLOGENY), rooted=folder.read("phylogeny")["rooted"])


def _candidate(folder: Folder, entry: Record) -> Candidate:
    known = {key.name: entry[key.name] for key in fields(Candidate) if key.name in entry}
    return Candidate(**known, tree=stored_tree(folder, entry) if "file" in entry else None)


def _render(task: Task, sample: Sample) -> Record:
    folder = task.folder.path / "figures"
    figures = [folder / f"{name}.{kind}" for name in _FIGURES for kind in ("svg", "pdf")]
    for earlier in figures:
        earlier.unlink(missing_ok=True)
    section = render_section(sample, folder if task.settings["figures"] else None)
    for figure in filter(Path.exists, figures):
        task.output(figure)
    write_text(render_page([section]), task.output(REPORT))
    return {"section": section, "software": software()}
