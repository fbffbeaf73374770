"""The answer, and the methods, in sentences."""

import platform
from collections.abc import Iterator
from decimal import ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from importlib.metadata import version

import numpy as np

from treefit import __version__
from treefit.distance.catalogue import MODELS
from treefit.evaluate.rooting import intruders
from treefit.evaluate.splits import inner_branches
from treefit.methods.registry import METHODS
from treefit.model.gap import percent as percent
from treefit.model.names import listing
from treefit.model.tree import Tree
from treefit.report.sample import Candidate, Sample

#: The percentage from which a branch counts as well supported.
WELL_SUPPORTED = 70

_AILON = "Ailon and Charikar 2005, Fitting tree metrics: hierarchical clustering and phylogeny"
_BALANCED = (
    "Desper and Gascuel 2002, Fast and accurate phylogeny reconstruction algorithms based on the "
    "minimum-evolution principle"
)
_CITATIONS = {
    "lp": _AILON,
    "pivot": _AILON,
    "fkw": "Farach, Kannan and Warnow 1995, A robust model for finding optimal evolutionary trees",
    "euclidean": "Cohen-Addad, Karthik C. S. and Lagarde 2020, On efficient low distortion "
    "ultrametric embedding",
    "nj": "Saitou and Nei 1987, The neighbor-joining method: a new method for reconstructing "
    "phylogenetic trees",
    "bme": _BALANCED,
    "robust": _BALANCED,
    "upgma": "Sokal and Michener 1958, A statistical method for evaluating systematic "
    "relationships",
    "bootstrap": "Felsenstein 1985, Confidence limits on phylogenies: an approach using the "
    "bootstrap",
    "transfer": "Lemoine et al. 2018, Renewing Felsenstein's phylogenetic bootstrap in the era of "
    "big data",
    "comparison": "Robinson and Foulds 1981, Comparison of phylogenetic trees",
}
_LIBRARIES = ("Biopython", "DendroPy", "NumPy", "SciPy", "Numba", "highspy", "Matplotlib")


def number(value: float, rounding: str = ROUND_HALF_EVEN) -> str:
    """Four significant digits."""
    rounded = float(Context(4, rounding).plus(Decimal(repr(float(value)))))
    return f"{rounded:,.0f}" if 1000 <= abs(rounded) < 1e9 else f"{rounded:.4g}"


def bound(value: float) -> str:
    """A lower bound, rounded down so that it stays one."""
    return number(value, ROUND_FLOOR)


def norm_name(sample: Sample) -> str:
    name = "l-infinity" if sample.norm == np.inf else f"l{sample.norm:g}"
    return f"weighted {name}" if sample.weights else name


def supported(tree: Tree) -> tuple[int | None, int]:
    """How many inner branches are well supported, if that was measured, and of how many."""
    tree = tree.tidy()
    branches = inner_branches(tree)
    if tree.support is None:
        return None, len(branches)
    return int((tree.support[branches] >= WELL_SUPPORTED).sum()), len(branches)


def saving(sample: Sample, best: Candidate) -> float | None:
    """The share by which the best fit's error is below neighbour joining's."""
    nj = next((other.error for other in sample.candidates if other.label == "nj"), None)
    return 1 - best.error / nj if nj and best.error is not None else None


def about_phylogeny(sample: Sample, tree: Tree) -> str:
    """What the phylogeny is, where its root is and how far to trust it."""
    subject = "The combined tree" if sample.members else "The phylogeny"
    origin = (
        f"from {len(sample.members)} samples"
        if sample.members
        else f"by the {sample.phylogeny_method} method"
    )
    root = "rooted by that method" if tree.rooted else "unrooted"
    if sample.midpoint:
        root = "rooted at its midpoint"
    if sample.outgroup:
        root = f"rooted on {listing(sample.outgroup)}"
    sentences = [f"{subject} of {tree.taxa:,} taxa was estimated {origin}, and is {root}."]
    if sample.outgroup and (strays := intruders(tree, sample.outgroup)):
        sentences.append(f"The outgroup is not a clade: the root misplaces {listing(strays)}.")
    good, branches = supported(tree)
    counted = f"{branches:,} inner {'branch' if branches == 1 else 'branches'}"
    if not branches:
        sentences.append("It has no inner branch: the data resolve no groups.")
    elif good is None:
        sentences.append(f"It has {counted}, whose support was not measured.")
    else:
        replicates = f" in {sample.replicates:,} replicates" if sample.replicates else ""
        sentences.append(
            f"{good:,} of its {counted} {'is' if good == 1 else 'are'} well supported "
            f"({'transfer' if sample.transfer else 'bootstrap'} support of {WELL_SUPPORTED}% or "
            f"more{replicates})."
        )
    return " ".join(sentences)


def about_fit(sample: Sample, best: Candidate) -> str:
    """The best fit's error, beside neighbour joining's and the bound."""
    text = f"The best fit has {norm_name(sample)} error {number(best.error or 0)}"
    if (share := saving(sample, best)) is not None:
        side = "below" if share > 0 else "above"
        versus = "the same as" if abs(share) < 1e-5 else f"{percent(abs(share))} {side}"
        text += f", {versus} neighbour joining's"
    if best.lower_bound is None:
        return f"{text}. No lower bound was computed. Error measures fit, not truth."
    text += f"; no {_kind(sample, best)} can go below {bound(best.lower_bound)}"
    if best.gap is not None:
        text += f" (a gap of {percent(best.gap)})"
    return (
        f"{text}. The gap measures fit, not truth: "
        "the tree that fits the distances best need not be the true history."
    )


def methods_paragraph(sample: Sample, best: Candidate | None, compared: bool) -> str:
    """What was done, in words that a paper can take over."""
    return " ".join(_steps(sample, best, compared))


def citations(sample: Sample, compared: bool) -> list[str]:
    """The papers behind what was done."""
    used = {candidate.method for candidate in sample.candidates if not candidate.skipped}
    flags = {"bootstrap": sample.replicates, "transfer": sample.transfer, "comparison": compared}
    used |= {key for key, value in flags.items() if value}
    if sample.phylogeny and not sample.members:
        used.add(sample.phylogeny_method)
    return sorted({_CITATIONS[key] for key in used & _CITATIONS.keys()})


def _kind(sample: Sample, best: Candidate) -> str:
    return f"{best.shape} within the limits" if sample.limited else best.shape


def _steps(sample: Sample, best: Candidate | None, compared: bool) -> Iterator[str]:
    if sample.members:
        yield f"The trees of {len(sample.members)} samples were combined by treefit consensus."
    elif model := MODELS.get(sample.model or ""):
        credit = f", {model.citation}" if model.citation else ""
        yield f"Distances were computed from the alignment (model: {model.title}{credit})."
    elif sample.source is not None:
        yield "Distances were taken from the input."
    if sample.phylogeny and not sample.members:
        yield f"The phylogeny was estimated by {_described(sample.phylogeny_method)}."
    if sample.replicates:
        kind = "Transfer support" if sample.transfer else "Support"
        yield f"{kind} comes from {sample.replicates:,} bootstrap resamplings of the sites."
    if best:
        names = dict.fromkeys(other.method for other in sample.candidates if not other.skipped)
        weights = f" (weights: {sample.weights})" if sample.weights else ""
        yield (
            f"Trees from {', '.join(names)} were scored by the {norm_name(sample)} norm{weights} "
            "of path length less distance over all defined pairs."
        )
        if sample.limited:
            yield "Their path lengths were held within the given limits."
        if best.lower_bound is not None:
            yield f"The lower bound holds for every {_kind(sample, best)}."
    if compared:
        yield "Trees were compared by Robinson-Foulds distance, with no split for a length of 0."
    if stated := {key: value for key, value in sample.settings.items() if value is not None}:
        yield f"Settings: {', '.join(f'{key} {value}' for key, value in stated.items())}."
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    yield f"Software: treefit {__version__} on Python {platform.python_version()}, {libraries}."


def _described(method: str) -> str:
    if method == "robust":
        return (
            "treefit's robust method, which replaces the distances that quartets of near taxa "
            "contradict and then searches for the tree of balanced minimum evolution"
        )
    return f"{method} ({METHODS[method].title})" if method in METHODS else method
