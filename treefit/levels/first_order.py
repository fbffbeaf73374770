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
from treefit.levels.stars import NO_STARS, star_inequalities, violated_stars
from treefit.model.arrays import Floats, Ints
from treefit.runtime.jit import kernel
from treefit.runtime.stopping import stop_requested

_STEPS_PER_ROUND = 20
_ROUNDS_PER_CHECK = 4
#: One sweep solves a step only roughly, so full steps circle a fractional optimum. Half steps land.
_ROUNDS_AT_FULL_PACE = 16
#: At first only gross violations earn a row. Most slight ones go away by themselves, and taking
#: them all makes four times the rows.
_FIRST_TOLERANCE, _TIGHTENING = 0.3, 0.7


def solve_first_order(program: LevelProgram, rounds: int, gap: float = 1e-4) -> Solution:
    """Solve a presolved program until x costs at most 1 + `gap` times the bound from the duals.

    It ends after `rounds` in any case, and x is feasible all the same. Ten to fifty rounds
    usually reach the optimum.
    """
    # Lower limits that are no hierarchy themselves load a few rows heavily: take shorter steps.
    loaded = (program.nested(program.lowest) < program.lowest).any()
    ascent = Ascent(program, gap / 10, caution=2 if loaded else 1)
    for turn in range(1, rounds + 1):
        known = len(ascent.rows)
        ascent.advance(turn)
        settled = turn % _ROUNDS_PER_CHECK == 0 and abs(len(ascent.rows) - known) < 0.03 * known
        last = turn == rounds or not len(ascent.rows) or stop_requested()
        if settled or last:
            repaired = repair(program, ascent.x)
            # Many optima are integral, and the rounding gets to them before x does.
            rounded = round_levels(program, repaired).apart().astype(np.float64)
            x = min(rounded, repaired, key=program.value)
            if last or program.value(x) <= (1 + gap) * ascent.bound():
                break
    return Solution(x, ascent.rows, ascent.duals)


class Ascent:
    """The solver's state: a nearly feasible x, and the rows and stars at hand with their duals."""

    def __init__(self, program: LevelProgram, tolerance: float, caution: float = 1) -> None:
        self.program = program
        self._tolerance, self._last_tolerance = _FIRST_TOLERANCE, tolerance
        wished = program.apart(program.wishes()).astype(np.float64)
        self.rows, self.stars = violated_rows(program, wished, tolerance, 0), NO_STARS
        self.duals, self.star_duals = np.zeros(len(self.rows)), np.zeros(0)
        # The finer the grid, the more levels a pair moves at once, and the larger the duals grow.
        damping = typical_price(program, self.rows) * (1 + len(wished) / 10)
        self._step = np.append(program.free / (np.abs(program.cost) + caution * damping), 0)
        self._centre = np.append(wished, 0)
        self._unclipped = self._centre - self._step * np.append(program.cost, 0)
        self.x = self._centre[:-1].reshape(wished.shape)

    def advance(self, turn: int, stars: bool = False) -> None:
        """Sweep the rows at hand, which are fewer than the variables as a rule, then look for more.

        The search takes O(M n^3) time at worst. With `stars`, the program solved is no longer
        the paper's LP but a tighter relaxation.
        """
        program, variables = self.program, row_variables(self.program, self.rows)
        state = self._unclipped, self._centre, self._step
        pace = 1.0 if turn <= _ROUNDS_AT_FULL_PACE else 0.5
        cuts = star_inequalities(program, self.stars)
        _ascend(*state, variables, self.duals, *cuts, self.star_duals, pace)
        self._tolerance = max(self._tolerance * _TIGHTENING, self._last_tolerance)
        found = violated_rows(program, self.x, self._tolerance, turn)
        self.rows, self.duals = _merge(self.rows, self.duals, found)
        if stars:
            found = violated_stars(program, self.x, turn)
            self.stars, self.star_duals = _merge(self.stars, self.star_duals, found)

    def bound(self) -> float:
        """What the present duals prove."""
        return proven_bound(self.program, self.rows, self.duals, self.stars, self.star_duals)


def _merge(rows: Ints, duals: Floats, found: Ints) -> tuple[Ints, Floats]:
    """The rows that have a dual and the new ones, sorted so that a sweep goes level by level."""
    kept, axis = duals > 0, 0 if rows.ndim > 1 else None
    rows, first = np.unique(np.concatenate([rows[kept], found]), return_index=True, axis=axis)
    return rows, np.concatenate([duals[kept], np.zeros(len(found))])[first]


@kernel
def _ascend(
    u: Floats,
    z: Floats,
    step: Floats,
    rows: Ints,
    duals: Floats,
    stars: Ints,
    signs: Floats,
    upper: Floats,
    star_duals: Floats,
    pace: float,
) -> None:
    """Sweep the rows and the stars once for each proximal step."""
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
        for r in range(len(stars)):
            excess, steps = -upper[r], 0.0
            for k in range(len(signs)):
                excess += signs[k] * min(max(u[stars[r, k]], 0), 1)
                steps += step[stars[r, k]]
            change = max(excess / steps, -star_duals[r])
            star_duals[r] += change
            for k in range(len(signs)):
                u[stars[r, k]] -= change * signs[k] * step[stars[r, k]]
        for v in range(len(u)):
            move = pace * (min(max(u[v], 0), 1) - z[v])
            u[v] += move
            z[v] += move
