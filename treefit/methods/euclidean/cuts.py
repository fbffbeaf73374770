"""Upper bounds on the largest distance between the two clusters that each edge joins.

The points come in the order of the merges, so every cluster is a run of rows.
"""

import heapq
from typing import NamedTuple

import numpy as np

from treefit.methods.spanning import Merges
from treefit.model.arrays import Floats, Ints
from treefit.model.points import squared_distance, squared_distances
from treefit.model.settings import Effort
from treefit.runtime.jit import kernel
from treefit.runtime.progress import Progress
from treefit.runtime.threads import map_threads

#: Points in the smallest balls, and in the tiles that such a ball is read in.
BALL, TILE = 1024, 64
#: Tiles that a search may read for each point of the smaller cluster.
STEPS = 48
#: Further tiles, for each point of the input, for the edges that set the distortion.
RESERVE = {"quick": 32, "normal": 256, "thorough": 4096}
#: An edge within this factor of the least possible distortion takes nothing from the reserve.
NEAR_ENOUGH = 1.05

_PIECES = 16


@kernel
def paper_cut_weights(points: Floats, merges: Merges) -> Floats:
    """The paper's 5-approximation, from a centre and a radius for each cluster, in O(d n log n).

    A cluster keeps the centre of its larger part, which is its first row.
    """
    radius, weights = np.zeros(len(points)), np.empty(len(points) - 1)
    for edge in range(len(weights)):
        large, small = merges.start[edge], merges.middle[edge]
        d = np.sqrt(squared_distance(points[large], points[small]))
        weights[edge] = 5 * max(d, max(radius[large], radius[small]) - d)
        for i in range(small, merges.stop[edge]):
            radius[large] = max(radius[large], np.sqrt(squared_distance(points[large], points[i])))
    return weights


class Balls(NamedTuple):
    """A ball round each run of rows that halving gives. Ball v's halves are 2v and 2v + 1."""

    centre: Floats
    radius: Floats
    start: Ints
    stop: Ints
    #: The points of each smallest ball from the outside in, `TILE` at a time, as columns.
    tiles: Floats
    #: The row of each point of a tile, and the distance of its outermost from the ball's centre.
    rows: Ints
    shell: Floats


def tight_cut_weights(
    points: Floats, merges: Merges, lengths: Floats, known: Floats, effort: Effort
) -> Floats:
    """Lower the `known` bounds by a search through nested balls, in O(d n log^2 n).

    A search that ends within its budget gives the exact cut weight, and any other gives a bound.
    Distortion is set by the edges with the most weight for their length, so those get more.
    """
    balls = _enclose(points)
    lower, upper = np.zeros(len(known)), known.copy()

    def search(edges: Ints, enough: Floats, reserve: int) -> None:
        def search_piece(piece: int) -> None:
            mine = edges[piece::_PIECES].copy()
            _search(points, merges, balls, mine, enough, STEPS, reserve // _PIECES, lower, upper)

        for _ in map_threads(search_piece, range(_PIECES)):
            progress.advance()

    with Progress("cut weights", 2 * _PIECES) as progress:
        search(np.argsort(merges.middle), np.zeros(len(known)), 0)
        # Distinct points have a length of 0 only if its square underflows.
        lengths = np.where(lengths > 0, lengths, np.inf)
        enough = NEAR_ENOUGH * max(1, (lower / lengths).max()) * lengths
        worst = np.argsort(-upper / lengths, kind="stable")
        search(worst[upper[worst] > enough[worst]], enough, RESERVE[effort] * len(points))
    return upper


def _enclose(points: Floats) -> Balls:
    count = len(points)
    smallest = 1 << ((count - 1) // BALL).bit_length()
    centre, radius, start, stop, outward = _measure(points, smallest)
    rows = np.lexsort((-outward, np.arange(count) // BALL))
    rows = np.pad(rows, (0, -count % TILE), mode="edge").reshape(-1, TILE)
    tiles = np.ascontiguousarray(points[rows].transpose(0, 2, 1))
    return Balls(centre, radius, start, stop, tiles, rows, outward[rows[:, 0]])


@kernel
def _measure(points: Floats, smallest: int) -> tuple[Floats, Floats, Ints, Ints, Floats]:
    """The balls round the runs' means, and each point's distance from its smallest ball's."""
    count, dimensions = points.shape
    centre, radius = np.zeros((2 * smallest, dimensions)), np.zeros(2 * smallest)
    start, stop, outward = np.full(2 * smallest, 0), np.full(2 * smallest, count), np.zeros(count)
    for v in range(1, 2 * smallest):
        mean, run = centre[v], points[start[v] : stop[v]]
        for i in range(len(run)):
            for k in range(dimensions):
                mean[k] += run[i, k] - run[0, k]
        for k in range(dimensions if len(run) else 0):
            mean[k] = run[0, k] + mean[k] / len(run)
        for i in range(start[v], stop[v]):
            outward[i] = np.sqrt(squared_distance(points[i], mean))
            radius[v] = max(radius[v], outward[i])
        if v < smallest:
            first = 2 * v + 1
            while first < smallest:
                first *= 2
            start[2 * v], stop[2 * v + 1] = start[v], stop[v]
            stop[2 * v] = start[2 * v + 1] = min((first - smallest) * BALL, count)
    return centre, radius, start, stop, outward


@kernel
def _search(
    points: Floats,
    merges: Merges,
    balls: Balls,
    edges: Ints,
    enough: Floats,
    steps: int,
    reserve: int,
    lower: Floats,
    upper: Floats,
) -> None:
    """Narrow the edges' bounds, opening the farthest-reaching ball first.

    A bound at or below `enough` is left as it is.
    """
    smallest, squares, heap = len(balls.radius) // 2, np.empty(TILE), [(0.0, 0)]
    for edge in edges:
        start, middle, stop = merges.start[edge], merges.middle[edge], merges.stop[edge]
        if middle - start <= TILE:
            lower[edge] = upper[edge] = _farthest(points[start:middle], points[middle:stop])
            continue
        top, last = smallest + start // BALL, smallest + (middle - 1) // BALL
        while top != last:
            top, last = top // 2, last // 2
        farthest = bound = lower[edge]
        budget = reserve + steps * (stop - middle)
        for i in range(middle, stop):
            point, budget = points[i], budget + steps
            heap.clear()
            heap.append((-np.inf, top))
            while heap and -heap[0][0] > max(bound, enough[edge]) and budget > 0:
                outer, v = heapq.heappop(heap)
                if v >= smallest:
                    farthest, read = _read_ball(point, balls, v, start, middle, farthest, squares)
                    bound, budget = max(bound, farthest), budget - read
                    continue
                for w in 2 * v, 2 * v + 1:
                    if balls.start[w] < middle and balls.stop[w] > start:
                        reach = np.sqrt(squared_distance(point, balls.centre[w])) + balls.radius[w]
                        heapq.heappush(heap, (max(-reach, outer), w))
                budget -= 1
            if heap:
                bound = max(bound, -heap[0][0])
        lower[edge], upper[edge] = farthest, min(upper[edge], bound)
        reserve = max(0, min(reserve, budget))


@kernel
def _read_ball(
    point: Floats, balls: Balls, v: int, start: int, stop: int, farthest: float, squares: Floats
) -> tuple[float, int]:
    """Raise `farthest` by the ball's rows from start to stop. Also count the tiles read."""
    to_centre, most = np.sqrt(squared_distance(point, balls.centre[v])), farthest * farthest
    first = tile = balls.start[v] // TILE
    while tile * TILE < balls.stop[v] and to_centre + balls.shell[tile] > farthest:
        squared_distances(point, balls.tiles[tile], squares)
        for j in range(TILE):
            if squares[j] > most and start <= balls.rows[tile, j] < stop:
                most, farthest = squares[j], np.sqrt(squares[j])
        tile += 1
    return farthest, tile - first


@kernel
def _farthest(these: Floats, those: Floats) -> float:
    most = 0.0
    for i in range(len(these)):
        for j in range(len(those)):
            most = max(most, squared_distance(these[i], those[j]))
    return float(np.sqrt(most))
