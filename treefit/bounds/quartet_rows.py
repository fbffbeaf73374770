"""The inequalities that quartets put on every tree's residuals, and the search for broken ones.

Write each residual T - D as up - down. For a quartet (a, b, c, d) with the pair sums
S1 = D(a,b) + D(c,d) > S2 = D(a,c) + D(b,d) >= S3 = D(a,d) + D(b,c), a tree must bring S1 down to
S2 or to S3, so that

    down(ab) + down(cd) + up(ac) + up(bd) + k (up(ad) + up(bc)) >= S1 - S2,

with k = (S1 - S2) / (S1 - S3). If a taxon repeats, this is the triangle inequality, with k = 0.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treefit.model.arrays import Floats, Ints
from treefit.runtime.jit import kernel

Singles = NDArray[np.float32]

#: Covers the rounding of two sums and their difference, as a share of S1.
ALLOWANCE = 2.0**-49


class Rows(NamedTuple):
    """Pair i < j has its `up` in slot 2 (i n + j) and its `down` in the next.

    A row's first four slots count once, and the last two `k` times.
    """

    slots: NDArray[np.uint32]
    k: Floats
    need: Floats


@kernel
def rows_of(quartets: Ints, distances: Floats) -> Rows:
    """The rows of quartets whose first sum is their largest. Rounding only weakens them."""
    n, count = len(distances), len(quartets)
    slots, k, need = np.empty((count, 6), np.uint32), np.empty(count), np.empty(count)
    for r in range(count):
        a, b, c, d = quartets[r, 0], quartets[r, 1], quartets[r, 2], quartets[r, 3]
        for at, (i, j) in enumerate(((a, b), (c, d), (a, c), (b, d), (a, d), (b, c))):
            slots[r, at] = 2 * (min(i, j) * n + max(i, j)) + (at < 2)
        top = (distances[a, b] + distances[c, d]) * (1 - ALLOWANCE)
        near = top - (distances[a, c] + distances[b, d])
        far = top - (distances[a, d] + distances[b, c])
        need[r] = max(min(near, far), 0.0)
        k[r] = need[r] / far if need[r] > 0 and a != b and c != d else 0.0
    return Rows(slots, k, need)


@kernel
def loads_of(rows: Rows, duals: Floats, slots: int) -> Floats:
    """What the rows, times their duals, put on each slot."""
    load = np.zeros(slots)
    for r in range(len(duals)):
        for at in range(6):
            load[rows.slots[r, at]] += duals[r] * (1.0 if at < 4 else rows.k[r])
    return load


def quartets_of(codes: Ints) -> Ints:
    """The four taxa of each code."""
    return np.asarray(codes[:, None] >> np.array([45, 30, 15, 0]) & 32767)


@kernel
def _code(distances: Floats, a: int, b: int, c: int, d: int) -> int:
    """One code for a quartet, in whatever order it comes: sums descend, and `a` is the lowest."""
    if b < a and b <= min(c, d):
        a, b, c, d = b, a, d, c
    elif c < a and c <= d:
        a, b, c, d = c, d, a, b
    elif d < a and d < c:
        a, b, c, d = d, c, b, a
    for turn in range(3):
        middle = distances[a, c] + distances[b, d]
        if turn != 1:
            if distances[a, d] + distances[b, c] > middle:
                c, d = d, c
        elif middle > distances[a, b] + distances[c, d]:
            b, c = c, b
    return a << 45 | b << 30 | c << 15 | d


@kernel
def most_broken(
    triples: Ints, distances: Floats, coarse: Singles, up: Singles, down: Singles, least: float
) -> Ints:
    """For each triple, the code of its most broken row over all fourth taxa, if above `least`.

    `coarse` is `distances` in single precision, which lets eight quartets be tried at once.
    """
    n, count = len(coarse), 0
    codes, excess = np.empty(len(triples), np.int64), np.empty(n, np.float32)
    ordered, floor = excess.view(np.int32), np.float32(least)
    for t in range(len(triples)):
        a, b, c = triples[t, 0], triples[t, 1], triples[t, 2]
        da, db, dc, ua, ub, uc = coarse[a], coarse[b], coarse[c], up[a], up[b], up[c]
        na, nb, nc = down[a], down[b], down[c]
        dab, dac, dbc, uab, uac, ubc = da[b], da[c], db[c], ua[b], ua[c], ub[c]
        nab, nac, nbc = na[b], na[c], nb[c]
        for d in range(n):
            s1, s2, s3 = dab + dc[d], dac + db[d], dbc + da[d]
            u1, u2, u3 = uab + uc[d], uac + ub[d], ubc + ua[d]
            n1, n2, n3 = nab + nc[d], nac + nb[d], nbc + na[d]
            if s2 > s1:
                s1, s2, u1, u2, n1 = s2, s1, u2, u1, n2
            if s3 > s1:
                s1, s3, u3, n1 = s3, s1, u1, n3
            if s3 > s2:
                s2, s3, u2, u3 = s3, s2, u3, u2
            need = s1 - s2
            excess[d] = need - n1 - u2 - need / (s1 - s3 + floor) * u3
        # Positive floats are ordered as their bits are, and integer maxima vectorise.
        top = np.int32(0)
        for d in range(n):
            top = max(top, ordered[d])
        if top > 0:
            d = 0
            while ordered[d] != top:
                d += 1
            if excess[d] > floor and a != b and a != c and b != c:
                codes[count] = _code(distances, a, b, c, d)
                count += 1
    return codes[:count]
