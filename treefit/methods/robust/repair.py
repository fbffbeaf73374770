"""Replace the distances that the quartets around them contradict.

In a tree, the two largest of a quartet's three pair sums are equal. So for a pair (i, j) and two
other taxa, the quartet's other five distances say what x = D(i,j) may be. With

    high, low = the larger and the smaller of D(i,k) + D(j,m) - D(k,m), D(i,m) + D(j,k) - D(k,m)

it misses the four-point condition by |high - max(x, low)|. Taking k near i and m near j makes the
test sharp, since near taxa share most of their sampling error. No tree is involved, so a wrong
distance cannot hide by bending one.
"""

import math
from typing import NamedTuple

import numpy as np

from treefit.model.arrays import Floats, Ints, row_blocks
from treefit.runtime.jit import kernel
from treefit.runtime.progress import Progress
from treefit.runtime.threads import map_threads


class Tuning(NamedTuple):
    """The defaults were chosen on the first set of seeds of `benchmarks.robust_study`."""

    #: The nearest taxa to each end of a pair that make its quartets.
    neighbours: int = 10
    #: A quartet's loss is its miss over a tolerance, and at most 1. The tolerance is the largest
    #: of this share of the quartet's distances,
    tolerance: float = 0.15
    #: this many times the median miss, so that noisy data are left alone,
    noise_multiple: float = 8.0
    #: and this many of the data's smallest steps, since a site may change twice.
    steps: float = 6.0
    #: A distance is replaced if that lowers the mean loss of its quartets by more than this,
    least_gain: float = 0.2
    #: and changes it by more than this share.
    least_change: float = 0.2
    #: A gain above this is clear. Unless this share of all pairs have a clear gain, the matrix
    #: counts as sound, and lesser gains are put down to chance.
    clear_gain: float = 0.5
    damaged_share: float = 0.005
    #: Each round finds neighbours and noise afresh, from cleaner distances.
    rounds: int = 3


class _Rule(NamedTuple):
    """One round's thresholds."""

    relative_tolerance: float
    least_tolerance: float
    least_gain: float
    least_change: float


#: With fewer taxa, a contradiction cannot be pinned on one pair.
FEWEST_TAXA = 6
#: The most taxa around which the noise is measured.
_NOISE_TAXA = 100
#: Equal counts give distances that differ by up to this share, because of missing sites.
_BLUR = 0.02


def repair(distances: Floats, tuning: Tuning) -> int:
    """Mend the matrix in place, and count the replacements. A tree metric stays as it is.

    Takes O(n^2 k + m k^4) time for k neighbours and m doubtful pairs, and O(n k + m) memory.
    """
    taxa, replaced = len(distances), 0
    if taxa < FEWEST_TAXA:
        return 0
    with Progress("checking distances", tuning.rounds * taxa) as progress:
        for round_ in range(tuning.rounds):
            near = _nearest(distances, min(tuning.neighbours, taxa - 1))
            rule = _rule(distances, near, tuning)
            cells, gains = _doubtful(distances, near, rule, progress)
            clear = np.count_nonzero(gains > tuning.clear_gain)
            if round_ == 0 and clear < tuning.damaged_share * math.comb(taxa, 2):
                tuning = tuning._replace(least_gain=tuning.clear_gain)
            # A wrong distance casts doubt on others too, but gains the most, so it goes first.
            cells = cells[np.argsort(-gains, kind="stable")]
            count = _replace(distances, near, cells, rule._replace(least_gain=tuning.least_gain))
            if not count:
                break
            replaced += count
    return replaced


def _rule(distances: Floats, near: Ints, tuning: Tuning) -> _Rule:
    misses = _relative_misses(distances, near, math.ceil(len(distances) / _NOISE_TAXA))
    noise = float(np.median(misses)) if len(misses) else 0.0
    return _Rule(
        max(tuning.tolerance, tuning.noise_multiple * noise),
        tuning.steps * _resolution(distances, near),
        tuning.least_gain,
        tuning.least_change,
    )


def _doubtful(
    distances: Floats, near: Ints, rule: _Rule, progress: Progress
) -> tuple[Ints, Floats]:
    """The cells that the rule would replace, each taken alone, and their gains."""

    def scan(rows: Ints) -> tuple[Ints, Floats]:
        gains = _gains(distances, near, rows, rule).ravel()
        cells = np.flatnonzero(gains)
        return cells + rows[0] * len(distances), gains[cells]

    blocks, found = list(row_blocks(len(distances))), []
    for rows, result in zip(blocks, map_threads(scan, blocks), strict=True):
        found.append(result)
        progress.advance(len(rows))
    cells, gains = zip(*found, strict=True)
    return np.concatenate(cells), np.concatenate(gains)


def _resolution(distances: Floats, near: Ints) -> float:
    """A small step between a taxon's nearest distances: one substitution, where there are few."""
    nearest = np.take_along_axis(distances, near, axis=1)
    steps = np.diff(nearest)
    steps = steps[steps > _BLUR * nearest[:, 1:]]
    return float(np.quantile(steps, 0.25)) if len(steps) else 0.0


@kernel
def _nearest(distances: Floats, count: int) -> Ints:
    """Each taxon's nearest others, nearest first, with ties to the lower number."""
    near = np.empty((len(distances), count), np.int64)
    for i in range(len(distances)):
        row, held = distances[i], 0
        for j in range(len(row)):
            if j == i or (held == count and row[j] >= row[near[i, -1]]):
                continue
            held = min(held + 1, count)
            at = held - 1
            while at and row[near[i, at - 1]] > row[j]:
                near[i, at] = near[i, at - 1]
                at -= 1
            near[i, at] = j
    return near


@kernel
def _quartet(d: Floats, i: int, j: int, k: int, m: int) -> tuple[float, float, float]:
    """High, low, and the quartet's size, which is 0 unless the four taxa differ."""
    one, other = d[i, k] + d[j, m], d[i, m] + d[k, j]
    size = (one + other) / 4 if k != j and m != i and k != m else 0.0
    return max(one, other) - d[k, m], min(one, other) - d[k, m], size


@kernel
def _relative_misses(d: Floats, near: Ints, step: int) -> Floats:
    """The misses of quartets around close pairs, as shares of their sizes."""
    misses, count = np.empty((len(d) // step + 1) * near.shape[1] ** 3), 0
    for i in range(0, len(d), step):
        for j in near[i]:
            for k in near[i]:
                for m in near[j]:
                    high, low, size = _quartet(d, i, j, k, m)
                    if size > 0:
                        misses[count] = abs(high - max(d[i, j], low)) / size
                        count += 1
    return misses[:count]


@kernel
def _best_value(
    d: Floats, near: Ints, i: int, j: int, rule: _Rule, work: Floats
) -> tuple[float, float]:
    """The gain from replacing D(i,j), or 0 if it is too small, and the value of least loss."""
    relative_tolerance, least_tolerance, least_gain, least_change = rule
    x, width = d[i, j], near.shape[1]
    # Most pairs are confirmed by most of a few quartets, and need no more work.
    votes = 0
    for t in range(width):
        high, _, size = _quartet(d, i, j, near[i, t], near[j, t])
        votes += size > 0 and abs(high - x) < least_change * x / 2
    if 2 * votes > width:
        return 0.0, x

    highs, lows, slopes, losses = work[0], work[1], work[2], work[3]
    count, loss = 0, 0.0
    for k in near[i]:
        for m in near[j]:
            high, low, size = _quartet(d, i, j, k, m)
            if size > 0:
                highs[count], lows[count], losses[count] = high, low, 0
                slopes[count] = 1 / max(relative_tolerance * size, least_tolerance)
                loss += min(1.0, abs(high - max(x, low)) * slopes[count])
                count += 1
    if loss <= least_gain * count:
        return 0.0, x
    # The loss is piecewise linear in x, and least at some quartet's high.
    for q in range(count):
        high, low, slope = highs[q], lows[q], slopes[q]
        for c in range(count):
            losses[c] += min(1.0, abs(high - max(highs[c], low)) * slope)
    least = loss
    for c in range(count):
        if losses[c] < least and highs[c] >= 0:
            least, x = losses[c], highs[c]
    gain = (loss - least) / count
    gross = abs(x - d[i, j]) > least_change * max(x, d[i, j])
    return (gain if gross and gain > least_gain else 0.0), x


@kernel
def _gains(d: Floats, near: Ints, rows: Ints, rule: _Rule) -> Floats:
    gains, work = np.zeros((len(rows), len(d))), np.empty((4, near.shape[1] ** 2))
    for row, i in enumerate(rows):
        for j in range(i):
            gains[row, j] = _best_value(d, near, i, j, rule, work)[0]
    return gains


@kernel
def _replace(d: Floats, near: Ints, cells: Ints, rule: _Rule) -> int:
    """Replace each distance that is still contradicted when its turn comes."""
    replaced, work = 0, np.empty((4, near.shape[1] ** 2))
    for cell in cells:
        i, j = cell // len(d), cell % len(d)
        gain, value = _best_value(d, near, i, j, rule, work)
        if gain > 0:
            d[i, j] = d[j, i] = value
            replaced += 1
    return replaced
