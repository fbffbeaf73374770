"""One sample's part of the report, and its figures as files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from matplotlib.figure import Figure

from treefit.evaluate.compare import compare_trees
from treefit.evaluate.diagnostics import MOST_TAXA, Diagnostics, diagnose, taxon_numbers, thinned
from treefit.evaluate.rooting import Rooting, ladderized
from treefit.model.names import respell
from treefit.model.tree import Tree
from treefit.report import canvas, words
from treefit.report.colors import Coloring, colorings
from treefit.report.coordinates import has_lengths, positions, support_labels
from treefit.report.fit_figures import draw_agreement, draw_errors, draw_fitted, draw_residuals
from treefit.report.page import Section, failed_section, new_section, templates
from treefit.report.sample import Candidate, Sample
from treefit.report.tree_figures import draw_tanglegram, draw_tree

#: The most taxa in the heat map, the scatter plot and the tanglegram.
MOST_PLOTTED = 400


def render_section(sample: Sample, figures: Path | None = None) -> Section:
    """Render a sample, and write each of its figures into the folder as SVG and PDF."""
    if figures:
        figures.mkdir(parents=True, exist_ok=True)
    if sample.failure is not None:
        return failed_section(sample.name, sample.failure)
    view, images = _View(sample), {}
    with canvas.styled():
        for name, figure in view.figures():
            if figures:
                canvas.save(figure, figures / f"{name}.pdf", truetype=name == "phylogeny")
                svg = canvas.save(figure, figures / f"{name}.svg")
            else:
                svg = canvas.render(figure, "svg")
            images[name] = "data:image/svg+xml," + quote(b" ".join(svg.split()), " /:=;,()")
    template = templates().get_template("section.html")
    html = template.render(sample=sample, view=view, images=images, words=words)
    return new_section(sample.name, html, **view.overview())


class _View:
    """What the figures and the template need, each worked out once."""

    most_plotted = MOST_PLOTTED

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.unit = sample.source.unit if sample.source else ""
        self.scored = sorted(
            (one for one in sample.candidates if one.error is not None),
            key=lambda one: (one.method != "best", one.error),
        )
        self.best: Candidate | None = next(iter(self.scored), None)
        best_tree = self.best.tree if self.best else None
        #: The tree of the main figure, and the one whose residuals are shown.
        self.main, self.fitted = sample.phylogeny or best_tree, best_tree or sample.phylogeny
        self.main_title = "phylogeny" if sample.phylogeny else "best fit"
        self.fitted_title = "best fit" if best_tree else "phylogeny"

    @cached_property
    def drawn(self) -> Tree | None:
        return self.main and _for_display(self.main)

    @cached_property
    def colorings(self) -> list[Coloring]:
        if not (self.drawn and self.sample.metadata):
            return []
        return colorings(self.sample.metadata, self.drawn.names, self.sample.color_by)

    @cached_property
    def viewer(self) -> dict[str, Any] | None:
        """The drawn tree, for the page's script."""
        if (tree := self.drawn) is None:
            return None
        x, y = positions(tree)
        return {
            "names": tree.names,
            "parent": tree.parent.tolist(),
            "x": [round(value) for value in (1e5 * x / (x.max() or 1)).tolist()],
            "y": y.round(2).tolist(),
            "depth": float(x.max()) if has_lengths(tree) else 0,
            "unit": self.unit,
            "support": support_labels(tree),
            "wellSupported": words.WELL_SUPPORTED,
            "colorings": [asdict(coloring) for coloring in self.colorings],
        }

    @cached_property
    def diagnostics(self) -> Diagnostics | None:
        source, tree = self.sample.source, self.fitted
        if source is None or tree is None:
            return None
        found = diagnose(tree, source)
        if found.saturated_pairs and self.main and self.main is not tree:
            close = diagnose(self.main, source).saturated_but_close or found.saturated_but_close
            return replace(found, saturated_but_close=close)
        return found

    @cached_property
    def comparison(self) -> Sequence[Mapping[str, Any]]:
        if self.sample.comparison is not None:
            return self.sample.comparison
        trees = {one.label: one.tree for one in self.sample.candidates if one.tree}
        if trees and self.sample.reference:
            trees["reference"] = self.sample.reference
        return compare_trees(trees) if self.main and self.main.taxa <= MOST_TAXA else []

    @cached_property
    def against_reference(self) -> dict[str, Mapping[str, Any]]:
        """Each tree's row of the comparison with the reference."""
        rows = [row for row in self.comparison if "reference" in (row["a"], row["b"])]
        return {row["b" if row["a"] == "reference" else "a"]: row for row in rows}

    @cached_property
    def rival(self) -> tuple[str, Tree] | None:
        """What the tanglegram sets against the main tree."""
        if self.sample.reference and self.main:
            names = respell(self.sample.reference.names, self.main.names)
            return "reference", replace(self.sample.reference, names=names)
        return ("best fit", self.fitted) if self.fitted and self.fitted is not self.main else None

    @cached_property
    def dropped(self) -> list[str]:
        """The taxa that only one of the tanglegram's trees has."""
        if not (self.rival and self.main):
            return []
        return sorted(set(self.main.names) ^ set(self.rival[1].names))

    def figures(self) -> Iterator[tuple[str, Figure]]:
        source = self.sample.source
        if self.drawn:
            yield "phylogeny", draw_tree(self.drawn, self.unit, next(iter(self.colorings), None))
        if self.best:
            title = f"{words.norm_name(self.sample)} error"
            yield "errors", draw_errors(self.scored, title)
        if self.fitted and source:
            tree = thinned(_for_display(self.fitted), MOST_PLOTTED)
            tree = tree.restricted([tree.names[leaf] for leaf in tree.layout.order])
            taxa = taxon_numbers(tree, source)
            paths, distances = tree.path_lengths(), source.block(taxa, taxa)
            yield "residuals", draw_residuals(paths, distances, tree.names, self.unit)
            yield "fitted", draw_fitted(paths, distances, self.unit)
        if self.comparison:
            yield "agreement", draw_agreement(self.comparison)
        if self.drawn and self.rival:
            title, other = self.rival
            theirs = set(other.names)
            if len(shared := [name for name in self.drawn.names if name in theirs]) > 3:
                left = thinned(self.drawn.restricted(shared), MOST_PLOTTED).tidy()
                right = other.restricted(left.names)
                yield "tanglegram", draw_tanglegram(left, right, (self.main_title, title))

    def overview(self) -> dict[str, Any]:
        """The sample's row on the first page."""
        row: dict[str, Any] = {"members": len(self.sample.members)}
        if self.main:
            good, branches = words.supported(self.main)
            row["taxa"] = f"{self.main.taxa:,}"
            row["supported"] = "" if good is None else f"{good:,} of {branches:,}"
        if best := self.best:
            saving = words.saving(self.sample, best)
            row["error"] = words.number(best.error or 0)
            row["saving"] = "" if saving is None else words.percent(saving)
            row["gap"] = "" if best.gap is None else words.percent(best.gap)
        row["flagged"] = bool(self.diagnostics and self.diagnostics.saturated_but_close)
        return row


def _for_display(tree: Tree) -> Tree:
    """Ladderised, hung from its midpoint if it has no root, and small enough for a page."""
    midpoint = not tree.rooted and has_lengths(tree)
    return ladderized(thinned(Rooting(midpoint=midpoint).apply(tree), MOST_TAXA))
