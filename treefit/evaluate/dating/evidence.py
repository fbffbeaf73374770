"""How far a root-to-tip line can be trusted: its outliers, its signal, and its intervals.

Lengths are numbers of changes here.
"""

import numpy as np

from treefit.evaluate.dating.regression import Line, Regression, sums_under
from treefit.model.arrays import Bools, Floats
from treefit.model.tree import Tree

#: An outlier is this many interquartile ranges off the line, as in TreeTime's clock filter.
OUTLIER_RANGES = 4
#: With fewer dates than this, quartiles say too little, and no leaf is an outlier.
FEWEST_FOR_OUTLIERS = 10
#: The cautious first line leaves out the leaves on the longest branches, and dates past a fence.
_LONGEST_SHARE = 0.05
_FENCE_RANGES = 3
#: Shuffles of the dates, and redraws of the lengths.
DRAWS = 999
#: The ends of a 95% interval.
_ENDS = 0.025, 0.975


def outliers(regression: Regression, tree: Tree, dates: Floats) -> Bools:
    """The leaves that are far off the line.

    One wild date or one very long branch can drag the line and the root to itself. So leaves are
    also judged by a line that is drawn without any such, and the better verdict stands.
    """
    dated, none = np.isfinite(dates), np.zeros(tree.taxa, bool)
    if dated.sum() < FEWEST_FOR_OUTLIERS:
        return none
    low, high = np.quantile(dates[dated], [0.25, 0.75])
    fence, branch = _FENCE_RANGES * (high - low), tree.length[: tree.taxa]
    core = (dates >= low - fence) & (dates <= high + fence)
    core &= branch <= np.quantile(branch[dated], 1 - _LONGEST_SHARE)

    def judged_by(leaves: Bools) -> Bools:
        line = regression.fit(tree, np.where(leaves, dates, np.nan))
        residuals = regression.rooted(tree, line).depth[: tree.taxa] - line.rate * dates
        low, middle, high = np.nanquantile(residuals, [0.25, 0.5, 0.75])
        # Changes come whole, so no range counts as less than one.
        return np.asarray(np.abs(residuals - middle) > OUTLIER_RANGES * max(high - low, 1))

    def correlation(left_out: Bools) -> float:
        return regression.fit(tree, np.where(left_out, np.nan, dates)).correlation

    starts = [dated, core] if np.ptp(dates[core]) > 0 else [dated]
    return max(map(judged_by, starts), key=correlation)


def signal(
    regression: Regression, tree: Tree, dates: Floats, line: Line, rng: np.random.Generator
) -> float:
    """The share of shuffles of the dates that fit as well, each with its own best root."""
    dated, shuffled, as_good = np.isfinite(dates), dates.copy(), 1
    for _ in range(DRAWS):
        shuffled[dated] = rng.permutation(dates[dated])
        as_good += regression.fit(tree, shuffled).correlation >= line.correlation * (1 - 1e-9)
    return as_good / (DRAWS + 1)


def intervals(
    regression: Regression, tree: Tree, dates: Floats, line: Line, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """95% intervals for the rate, and for the error in the date at which the line reaches 0.

    Each branch's changes are redrawn, so leaves that share a branch share its error. Counts vary
    as Poisson's do, or more, by the factor by which the misfit exceeds what Poisson's would leave.
    """
    dated = np.isfinite(dates)
    t = np.where(dated, dates - dates[dated].mean(), 0)
    under = sums_under(tree, 1.0 * dated)
    left = under - under * under / dated.sum()
    if regression.rate is None:
        left -= sums_under(tree, t) ** 2 / (t * t).sum()
    dispersion = max(1.0, line.misfit / max((tree.length * left).sum(), 1))
    draws = (dispersion * rng.poisson(tree.length / dispersion) for _ in range(DRAWS))
    rates, intercepts = np.array([regression.fit(tree, dates, x)[2:4] for x in draws]).T
    origins = np.where(rates > 0, -intercepts / np.where(rates > 0, rates, 1), -np.inf)
    errors = np.quantile(origins + line.intercept / line.rate, _ENDS, method="nearest")
    return np.quantile(rates, _ENDS), errors
