"""The lower bound of a problem: which argument serves, and how much work it gets."""

from dataclasses import dataclass, replace

import numpy as np

from treefit.bounds import minimax
from treefit.bounds.blocks import Block, blocks
from treefit.bounds.certificate import Certificate
from treefit.bounds.grid import level_bound
from treefit.bounds.quartets import ALLOWANCE, STEEPEST, Duals, quartet_duals
from treefit.model.arrays import Floats, Ints, norm
from treefit.model.merging import merge_identical
from treefit.model.problem import Problem
from treefit.model.settings import WORK, Settings
from treefit.runtime.progress import Progress
from treefit.runtime.stopping import stop_requested
from treefit.runtime.threads import map_threads

#: Above this many taxa, blocks are small and get few rounds, and ultrametrics get no level LP.
LARGE = 3000
#: Variables in one block's level LP, each of which takes about 400 bytes.
MOST_VARIABLES = 1_200_000


@dataclass(frozen=True)
class Bound:
    """No tree of the problem's shape, within its limits, has an error below `value`."""

    value: float
    certificate: Certificate | None = None


def lower_bound(problem: Problem, settings: Settings, certify: bool = False) -> Bound:
    """A proven bound. It depends on no tree, and stays valid if the work is stopped early.

    Only a tree's bound can be certified.
    """
    merged = merge_identical(problem)
    rng = np.random.default_rng(settings.seed)
    if problem.shape == "ultrametric" and problem.norm == np.inf:
        return Bound(minimax.ultrametric_bound(merged.problem))
    if problem.shape == "ultrametric":
        return Bound(_from_blocks(merged.problem, settings, rng, keep=False).bound)
    moved, forced = _into_limits(merged.problem)
    if problem.norm < np.inf:
        duals = _from_blocks(moved, settings, rng, keep=certify)
    else:
        duals = minimax.worst_quartet(moved, rng)
        if not certify:
            duals = duals._replace(bound=max(duals.bound, minimax.rooted_bound(moved)))
    value = norm(np.array([duals.bound, forced]), problem.norm)
    if not certify:
        return Bound(value)
    first = np.unique(merged.group, return_index=True)[1]
    twins, quartets = first[merged.group], first[duals.quartets]
    return Bound(
        value, Certificate(problem.names, problem.norm, value, twins, quartets, duals.values)
    )


def _into_limits(problem: Problem) -> tuple[Problem, float]:
    """The problem with each distance moved into its limits, and the norm of those moves.

    A path within the limits is then further from the old distance by just that move.
    """
    if problem.limits is None:
        return problem, 0.0
    moved = problem.distances.clip(*problem.limits.dense(problem.taxa))
    forced = replace(problem, distances=np.abs(moved - problem.distances)).magnitude()
    return replace(problem, distances=moved, limits=None), forced * (1 - ALLOWANCE)


def _from_blocks(
    problem: Problem, settings: Settings, rng: np.random.Generator, keep: bool
) -> Duals:
    taxa, p, work = problem.taxa, problem.norm, WORK[settings.effort]
    pairs, leveled = (
        taxa * taxa / 2,
        problem.shape == "ultrametric" and taxa <= LARGE and p <= STEEPEST,
    )
    most = 150 if taxa > LARGE else 200 if leveled else 600 if taxa <= 600 else 350
    rounds = round(max(4, work * np.clip(4e6 / pairs, 6 if taxa > LARGE else 20, 200)))
    parts = list(blocks(taxa, most, rng))

    def solve(task: tuple[Block, np.random.Generator]) -> Duals:
        block, own_rng = task
        nothing = Duals(np.zeros((0, 4), np.int64), np.zeros(0), 0.0)
        if len(parts) > 1 and stop_requested():
            return nothing
        part = block.of(problem)
        if problem.shape == "tree":
            quartets, values, bound = quartet_duals(part, rounds, own_rng)
            return (
                Duals(block.taxa[quartets], values, bound)
                if keep
                else nothing._replace(bound=bound)
            )
        bound = quartet_duals(part, rounds // 4 + 1 if leveled else rounds, own_rng).bound
        if leveled:
            levels = min(np.clip(work * 6e6 / pairs, 48, 300), 2 * MOST_VARIABLES / part.taxa**2)
            level_rounds = round(np.clip(work * 2e5 / pairs, 8, 16 + 8 * work))
            bound = max(bound, level_bound(part, int(levels), level_rounds))
        return nothing._replace(bound=bound)

    found = []
    with Progress("bound", len(parts)) as progress:
        for duals in map_threads(solve, zip(parts, rng.spawn(len(parts)), strict=True)):
            found.append(duals)
            progress.advance()
    total = norm(np.array([duals.bound for duals in found]), p)
    # These multiples of the blocks' unit duals prove at least their bounds together.
    values: list[Floats] = [d.values * (d.bound / (total or 1)) ** (p - 1) for d in found]
    quartets: list[Ints] = [duals.quartets for duals in found]
    return Duals(np.concatenate(quartets), np.concatenate(values), total)
