"""A tree in calendar time, from the dates on which its leaves were sampled."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treefit.evaluate.dating.evidence import intervals, outliers, signal
from treefit.evaluate.dating.nodes import DIGITS, node_dates, require_datable
from treefit.evaluate.dating.regression import Regression
from treefit.evaluate.rooting import Rooting
from treefit.model.arrays import Floats
from treefit.model.dates import DATE, DIVERGENCE, Dates
from treefit.model.names import listing
from treefit.model.settings import Settings
from treefit.model.tree import Tree
from treefit.runtime.errors import InputError, UnsuitedError

FEWEST_DATES = 3
#: The dates carry no signal if a larger share of shuffles fit as well.
SIGNIFICANCE = 0.05
#: No tree that can be dated is this many substitutions per site deep, so its lengths are counts.
_DEEPEST_PER_SITE = 3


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
    given, by_name = dates.middle, dict(zip(tree.names, zip(*dates, strict=True), strict=True))
    _require_dates(tree, given, settings)
    tree = Rooting(settings.outgroup).apply(replace(tree, length=np.maximum(tree.length, 0)))
    counted = settings.lengths == "changes" if settings.lengths else _is_counted(tree)
    changes_per_unit = 1 if counted else sites
    tree = replace(tree, length=tree.length * changes_per_unit)
    keep_root = settings.keep_root or bool(settings.outgroup)
    regression = Regression(keep_root, settings.clock_rate and settings.clock_rate * sites)
    strays = outliers(regression, tree, given)
    used, rng = np.where(strays, np.nan, given), np.random.default_rng(settings.seed)
    line = regression.fit(tree, used)
    p_value = None if settings.clock_rate else signal(regression, tree, used, line, rng)
    if p_value and (p_value > SIGNIFICANCE or line.rate <= 0):
        raise UnsuitedError(
            "the dates carry no signal: later samples are not clearly farther from the root "
            f"(r = {line.correlation:.2f}), and {p_value:.0%} of shuffles of the dates fit as "
            "well; add samples from other times, or give a known rate with --clock-rate"
        )
    rates, errors = intervals(regression, tree, used, line, rng)
    stray_names, undated = (_named(tree, marked) for marked in (strays, np.isnan(given)))
    tree = Rooting(ladderize=settings.ladderize is not False).apply(regression.rooted(tree, line))
    require_datable(tree)
    dates = Dates(*np.array([by_name[name] for name in tree.names]).T)
    kept = Dates(*np.where(np.isin(tree.names, stray_names), np.nan, dates))
    found = node_dates(replace(tree, length=tree.length / sites), kept, line.rate / sites, sites)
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
        p_value,
        stray_names,
        undated,
        dates.middle,
        _notes(stray_names, undated, weak=bool(rates[0] <= 0)),
    )


def _require_dates(tree: Tree, dates: Floats, settings: Settings) -> None:
    if not np.isfinite(tree.length).all():
        raise InputError("the tree has no branch lengths, so it cannot be dated")
    if (count := np.isfinite(dates).sum()) < FEWEST_DATES:
        raise UnsuitedError(f"{count} of the taxa have a date, and dating needs {FEWEST_DATES}")
    if np.nanmin(dates) == np.nanmax(dates) and not settings.clock_rate:
        raise UnsuitedError(
            "the dates carry no signal, because all are the same; give a known rate with "
            "--clock-rate"
        )
    require_datable(tree)


def _is_counted(tree: Tree) -> bool:
    """Whether lengths are numbers of changes: whole, but for a root's two, or else large."""
    inner = tree.length[tree.parent != tree.nodes - 1]
    whole = inner.any() and (inner == inner.round()).all()
    return bool(whole or tree.depth.max() > _DEEPEST_PER_SITE)


def _named(tree: Tree, marked: Any) -> tuple[str, ...]:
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
