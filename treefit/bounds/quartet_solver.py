"""Duals for the quartet rows: minimise the sum of w (up + down)^p over the rows found so far.

A real residual is up or down, never both, so (up + down)^p is as valid as up^p + down^p, and
much tighter for p > 1. The solver takes proximal steps, each by one sweep of coordinate ascent.
With z the last point, a slot's value is max(0, g), where g = z + step (load - price), its load is
what the rows' duals put on it, and its pair's price is the marginal cost p w (up + down)^(p - 1).
Nothing here needs to be trusted: `quartets` turns any duals into a bound.
"""

import numpy as np

from treefit.bounds.quartet_rows import Rows, loads_of, most_broken, quartets_of, rows_of
from treefit.model.arrays import Floats, Ints
from treefit.model.problem import Problem
from treefit.runtime.jit import kernel
from treefit.runtime.stopping import stop_requested

SWEEPS, LAST_SWEEPS = 6, 24
#: Short steps find the rows quickly, and long ones leave the loads nearly under the prices.
FIRST_STEP, LAST_STEP = 0.7, 4.0
_BLOCKED = 1e30


def solve(problem: Problem, rounds: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Quartets, and their duals for the problem's own distances and weights.

    An ultrametric is a tree with one more taxon, numbered n, held at distance 0 from all: its
    quartets are then the three-point condition. A round's search tries n^3 quartets, in about a
    nanosecond each, and the rest costs O(n^2).
    """
    rooted, p = problem.shape == "ultrametric", problem.norm
    distances, weights = (
        np.pad(m, (0, rooted)) for m in (problem.distances, problem.dense_weights())
    )
    n, defined = len(distances), weights > 0
    if not defined.any():
        return np.zeros((0, 4), np.int64), np.zeros(0)
    blocked = np.where(defined | np.eye(n, dtype=bool), 0, _BLOCKED).astype(np.float32)
    if rooted:
        blocked[-1, :] = blocked[:, -1] = 0
        blocked[-1, -1] = _BLOCKED
    neighbours = np.argsort(problem.distances, kind="stable")
    unit, typical = _typical_need(distances, rooted, rng), np.median(weights[defined])
    distances, weights = distances / unit, (weights / typical).ravel()
    coarse = distances.astype(np.float32)

    step = np.divide(FIRST_STEP, weights, out=np.zeros(n * n), where=weights > 0)
    price, total = weights * (p == 1), np.zeros(n * n)
    centre, g = np.zeros(2 * n * n), np.repeat(-step * price, 2)
    codes, duals = np.zeros(0, np.int64), np.zeros(0)
    for turn in range(1, rounds + 1):
        sides = centre.reshape(n, n, 2).T.astype(np.float32)
        up, down = (np.add(side + side.T, blocked, order="C") for side in sides)
        found = most_broken(_triples(neighbours, rooted, rng), distances, coarse, up, down, 1e-4)
        kept = duals > 0
        codes, first = np.unique(np.concatenate([codes[kept], found]), return_index=True)
        duals = np.concatenate([duals[kept], np.zeros(len(found))])[first]
        rows = rows_of(quartets_of(codes), distances)
        growth = (LAST_STEP / FIRST_STEP) ** (1 / rounds)
        step, g = growth * step, centre + growth * (g - centre)
        last = turn == rounds or stop_requested()
        for _ in range(LAST_SWEEPS if last else SWEEPS):
            _sweep(rows, duals, g, step)
            _advance(g, centre, step, price, total, weights, p)
        if last:
            break
    _fit_under(rows, duals, np.where(weights > 0, price, np.inf))
    return quartets_of(codes[duals > 0]), duals[duals > 0] * typical * unit ** (p - 1)


def _typical_need(distances: Floats, rooted: bool, rng: np.random.Generator) -> float:
    """About the size of the residuals that the rows will ask for."""
    n = len(distances)
    a, b, c, d = rng.integers(n - rooted, size=(4, 4096))
    if rooted:
        d[:] = n - 1
    sums = np.sort(
        [distances[a, k] + distances[i, j] for k, i, j in ((b, c, d), (c, b, d), (d, b, c))], axis=0
    )
    need = sums[2] - sums[1] + 1e-6 * (distances.max() or 1)
    return float((need * need).sum() / need.sum() / 3)


def _triples(neighbours: Ints, rooted: bool, rng: np.random.Generator) -> Ints:
    """Random triples. In some the first two taxa are close, as rows with a small k are strong."""
    n = len(neighbours)
    a, b, c = rng.integers(n, size=(3, max(n * n, 256)))
    close = slice(len(a) // 3)
    rank = 1 + (b[close] >> rng.integers(1, n.bit_length() + 1, size=close.stop))
    b[close] = neighbours[a[close], rank.clip(max=n - 1)]
    return np.column_stack([a, b, np.full_like(c, n) if rooted else c])


@kernel
def _sweep(rows: Rows, duals: Floats, g: Floats, step: Floats) -> None:
    """Raise or lower each row's dual in turn, towards where the row just holds."""
    slots, one = rows.slots, np.uint32(1)
    for r in range(len(duals)):
        k, short, stiffness = rows.k[r], rows.need[r], 0.0
        for at in range(6):
            share = 1.0 if at < 4 else k
            short -= share * max(g[slots[r, at]], 0.0)
            stiffness += share * share * step[slots[r, at] >> one]
        change = max(short / stiffness, -duals[r])
        duals[r] += change
        for at in range(6):
            g[slots[r, at]] += (change if at < 4 else k * change) * step[slots[r, at] >> one]


@kernel
def _advance(
    g: Floats, centre: Floats, step: Floats, price: Floats, total: Floats, weights: Floats, p: float
) -> None:
    """Move each pair's price to its marginal cost, by a Newton step from `total`, and recentre."""
    n = int(np.sqrt(len(step)))
    for i in range(n):
        for pair in range(i * n + i + 1, i * n + n):
            s, w = step[pair], weights[pair]
            if p > 1 and w > 0:
                t = total[pair]
                marginal = 2 * w * t if p == 2 else p * w * t ** (p - 1)
                slope = (p - 1) * marginal / t if t > 0 else 2 * w
                slope = min(max(slope, 1e-3 * w), 1e3 * w)
                # The price that is wanted rises with up + down, which falls as the price rises.
                behind = marginal - slope * t - price[pair]
                high, both = max(g[2 * pair], g[2 * pair + 1]), g[2 * pair] + g[2 * pair + 1]
                rise = max(
                    behind,
                    (behind + slope * high) / (1 + slope * s),
                    (behind + slope * both) / (1 + 2 * slope * s),
                    -price[pair],
                )
                price[pair] += rise
                g[2 * pair] -= rise * s
                g[2 * pair + 1] -= rise * s
                if p != 2:
                    t = max(g[2 * pair], 0.0) + max(g[2 * pair + 1], 0.0)
                    total[pair] = min(t, (price[pair] / (p * w)) ** (1 / (p - 1)))
            for slot in range(2 * pair, 2 * pair + 2):
                value = max(g[slot], 0.0)
                g[slot] += value - centre[slot]
                centre[slot] = value


@kernel
def _fit_under(rows: Rows, duals: Floats, price: Floats) -> None:
    """Scale duals down until no load is above its price, then raise those that have room."""
    load = loads_of(rows, duals, 2 * len(price))
    before = load.copy()
    for shrinking in True, False:
        for r in range(len(duals)):
            change = 0.0 if shrinking else np.inf
            for at in range(6 if rows.k[r] else 4):
                slot, share = rows.slots[r, at], 1.0 if at < 4 else rows.k[r]
                if not shrinking:
                    change = min(change, max(price[slot // 2] - load[slot], 0.0) / share)
                elif before[slot] > price[slot // 2]:
                    change = min(change, duals[r] * (price[slot // 2] / before[slot] - 1))
            duals[r] += change
            for at in range(6):
                load[rows.slots[r, at]] += change * (1.0 if at < 4 else rows.k[r])
