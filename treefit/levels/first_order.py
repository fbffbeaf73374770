"""A first-order solver: proximal steps, each solved by coordinate ascent on the rows' duals.

With z the last x, a step minimises cost(x) + sum (x - z)^2 / (2 step) over the rows found so far.
For duals y its minimiser is u = z - step (cost + A'y), clipped into [0, 1]. A row has three
entries, so raising its dual until it holds takes a few operations and no linear algebra. This is
Hildreth's method inside the proximal point method, with rows found and forgotten on the way.
"""

import numpy as np

from treefit.levels.duality import proven_bound
from treefit.levels.program import LevelProgram, Solution
from treefit.levels.repair import repair
from treefit.levels.rounding import round_levels
from treefit.levels.rows import row_variables, typical_price, violated_rows
from treefit.model.arrays import Floats, Ints
from treefit.runtime.jit import kernel
from treefit.runtime.stopping import stop_requested

_STEPS_PER_ROUND = 20
_ROUNDS_PER_CHECK = 4
#: A row without a dual is forgotten once it holds with this much to spare.
_SPARE = 0.1


def solve_first_order(program: LevelProgram, rounds: int, gap: float = 1e-4) -> Solution:
    """Solve a presolved program until x costs at most 1 + `gap` times the bound from the duals.

    It ends after `rounds` in any case, and x is feasible all the same. A round searches for
    violated rows, in O(M n^3) time at worst, and sweeps those at hand, of which there are
    about as many as variables. Ten to fifty rounds usually reach the optimum.
    """
    x = program.apart(program.wishes()).astype(np.float64)
    rows = violated_rows(program, x, gap, 0)
    duals = np.zeros(len(rows))
    if not len(rows):
        return Solution(x, rows, duals)
    # The finer the grid, the more levels a pair moves at once, and the larger the duals grow.
    damping = typical_price(program, rows) * (1 + 2 * len(x) / program.taxa)
    step = np.append(program.free / (np.abs(program.cost) + damping), 0)
    centre = np.append(x, 0)
    unclipped = centre - step * np.append(program.cost, 0)
    x = centre[:-1].reshape(x.shape)
    for turn in range(1, rounds + 1):
        variables = row_variables(program, rows)
        _ascend(unclipped, centre, step, variables, duals)
        if turn == rounds or stop_requested():
            break
        found = violated_rows(program, x, gap, turn)
        a, b, c = centre[variables].T
        kept, known = (duals > 0) | (b + c - a < _SPARE), len(rows)
        rows = np.concatenate([rows[kept], found])
        order = np.argsort(rows, kind="stable")
        order = order[np.diff(rows[order], prepend=-1) > 0]
        rows, duals = rows[order], np.concatenate([duals[kept], np.zeros(len(found))])[order]
        if turn % _ROUNDS_PER_CHECK == 0 and len(rows) < 1.02 * known:
            feasible, bound = _feasible(program, x), proven_bound(program, rows, duals)
            if program.value(feasible) - bound <= gap * bound:
                return Solution(feasible, rows, duals)
    return Solution(_feasible(program, x), rows, duals)


def _feasible(program: LevelProgram, x: Floats) -> Floats:
    """The repaired x or its rounding. Many optima are integral, and rounding gets there first."""
    repaired = repair(program, x)
    rounded = round_levels(program, repaired).apart().astype(np.float64)
    return min(rounded, repaired, key=program.value)


@kernel
def _ascend(u: Floats, z: Floats, step: Floats, rows: Ints, duals: Floats) -> None:
    """Sweep the rows once for each proximal step."""
    reach = np.empty(len(rows))
    for r in range(len(rows)):
        reach[r] = 1 / (step[rows[r, 0]] + step[rows[r, 1]] + step[rows[r, 2]])
    for _ in range(_STEPS_PER_ROUND):
        for r in range(len(rows)):
            # Unsigned indices spare the test for negative ones.
            a, b, c = np.uint64(rows[r, 0]), np.uint64(rows[r, 1]), np.uint64(rows[r, 2])
            excess = min(max(u[a], 0), 1) - min(max(u[b], 0), 1) - min(max(u[c], 0), 1)
            change = max(excess * reach[r], -duals[r])
            duals[r] += change
            u[a] -= change * step[a]
            u[b] += change * step[b]
            u[c] += change * step[c]
        for v in range(len(u)):
            x = min(max(u[v], 0), 1)
            u[v] += x - z[v]
            z[v] = x
