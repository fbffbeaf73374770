"""A tree in calendar time, from the dates on which its leaves were sampled."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treefit.evaluate.dating.clock import Clock
from treefit.evaluate.dating.evidence import intervals
from treefit.evaluate.dating.nodes import DIGITS, node_dates, require_datable
from treefit.evaluate.rooting import Rooting
from treefit.model.arrays import Bools, Floats
from treefit.model.dates import DATE, DIVERGENCE, Dates
from treefit.model.names import listing
from treefit.model.settings import Settings
from treefit.model.tree import Tree

#: Counts are never saturated, so TreeTime is told of this many sites for each change on a branch.
_SITES_PER_CHANGE = 100


@dataclass(frozen=True, eq=False)
class Dating:
    """The time tree has lengths in years, and each node's `date` and `divergence`.

    Rates are in substitutions per site per year, dates in decimal years, and intervals 95%.
    """

    tree: Tree
    sites: int
    rate: float
    #: None if the rate was given.
    rate_interval: tuple[float, float] | None
    root_date: float
    #: The earlier end is None if the dates allow any age.
    root_date_interval: tuple[float | None, float]
    #: Of the root-to-tip line, which is `divergence = slope * date + intercept`.
    r_squared: float
    slope: float
    intercept: float
    #: The unit of the input's lengths, and so of the divergences and of the line.
    unit: str
    #: The share of shuffles of the dates that fit as well. None if the rate was given.
    p_value: float | None
    #: Leaves whose dates were not used, because they are far off the line, or unknown.
    outliers: tuple[str, ...]
    undated: tuple[str, ...]
    #: The middle of each leaf's given date, or NaN.
    given: Floats
    notes: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        entries = {k: v for k, v in vars(self).items() if k not in ("tree", "given")}
        values, strays = self.tree.node_values, set(self.outliers)
        tips = [
            {
                "name": name,
                "date": None if np.isnan(given) else given,
                "distance": values[DIVERGENCE][leaf],
                "fitted_date": values[DATE][leaf],
                "outlier": name in strays,
            }
            for leaf, (name, given) in enumerate(zip(self.tree.names, self.given, strict=True))
        ]
        return {"taxa": self.tree.taxa, **entries, "tips": tips}


def dated_tree(tree: Tree, dates: Dates, sites: int, settings: Settings) -> Dating:
    """Root the tree where the dates fit best, test their signal, and date every node.

    A tree whose dates fit no better than shuffled ones is refused, unless `clock_rate` is set.
    """
    require_datable(tree)
    by_name = dict(zip(tree.names, zip(*dates, strict=True), strict=True))
    tree = Rooting(settings.outgroup).apply(tree)
    clock = Clock.of(tree, dates.middle, sites, settings)
    line, changes_per_unit = clock.line, clock.changes_per_unit
    rng = np.random.default_rng(settings.seed)
    rates, errors = intervals(clock.regression, clock.tree, clock.dates, line, rng)
    stray_names, undated = _named(tree, clock.outliers), _named(tree, np.isnan(dates.middle))
    tree = clock.regression.rooted(clock.tree, line)
    tree = Rooting(ladderize=settings.ladderize is not False).apply(tree)
    require_datable(tree)
    dates = Dates(*np.array([by_name[name] for name in tree.names]).T)
    kept = Dates(*np.where(np.isin(tree.names, stray_names), np.nan, dates))
    counted = changes_per_unit == 1
    told = max(sites, int(_SITES_PER_CHANGE * tree.length.max())) if counted else sites
    found = node_dates(replace(tree, length=tree.length / told), kept, line.rate / told, told)
    timed = replace(tree, length=np.r_[(found - found[tree.parent])[:-1], 0].round(DIGITS))
    values = {DATE: found, DIVERGENCE: tree.depth / changes_per_unit}
    earliest = float(found[-1] + min(errors[0], 0))
    latest = float(max(found[-1], min(found[-1] + errors[1], np.nanmin(kept.latest))))
    return Dating(
        replace(timed, rooted=True).with_values(node=values),
        sites,
        settings.clock_rate or line.rate / sites,
        None if settings.clock_rate else (max(rates[0], 0) / sites, rates[1] / sites),
        float(found[-1]),
        (round(earliest, DIGITS) if np.isfinite(earliest) else None, round(latest, DIGITS)),
        line.correlation**2,
        line.rate / changes_per_unit,
        line.intercept / changes_per_unit,
        "changes" if counted else "substitutions per site",
        clock.p_value,
        stray_names,
        undated,
        dates.middle,
        _notes(stray_names, undated, weak=bool(rates[0] <= 0)),
    )


def _named(tree: Tree, marked: Bools) -> tuple[str, ...]:
    return tuple(sorted(tree.names[leaf] for leaf in np.flatnonzero(marked)))


def _notes(strays: tuple[str, ...], undated: tuple[str, ...], weak: bool) -> tuple[str, ...]:
    notes = []
    if strays:
        notes.append(
            f"Far off the root-to-tip line, so dated by the tree alone: {listing(strays)}. "
            "Check their dates and their sequences."
        )
    if undated:
        notes.append(f"Without a date, so dated by the tree alone: {listing(undated)}.")
    if weak:
        notes.append("The signal is weak: a rate of 0, and so any age of the root, is possible.")
    return tuple(notes)
