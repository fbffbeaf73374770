"""The level LP as a PuLP model: for any solver that PuLP knows, for integers, and for MPS."""

from itertools import pairwise
from typing import Any

import numpy as np

from treefit.levels.simplex import Block
from treefit.model.arrays import Floats
from treefit.runtime.errors import InputError


class Unsolved(RuntimeError):
    """The solver ended without an optimum."""


def pulp_solver(name: str, **options: Any) -> Any:
    """A silent solver, by PuLP's name for it in any case. "cbc" is PuLP's own CBC."""
    import pulp

    names = {known.lower(): known for known in pulp.listSolvers()} | {"cbc": "PULP_CBC_CMD"}
    known = names.get(name.lower())
    if known is None or not pulp.getSolver(known, msg=False).available():
        choices = ", ".join(["highs", "first-order", *pulp.listSolvers(onlyAvailable=True)])
        raise InputError(f"solver {name!r} is not available; choose from {choices}")
    return pulp.getSolver(known, msg=False, **options)


class Pulp:
    """A model that grows by blocks. PuLP keeps no basis, so each solve starts afresh."""

    def __init__(self, solver: Any = None, integer: bool = False) -> None:
        import pulp

        self.solver, self.category = solver, pulp.LpInteger if integer else pulp.LpContinuous
        self.model = pulp.LpProblem("levels", pulp.LpMinimize)
        self.model.setObjective(pulp.LpAffineExpression())
        self.columns: list[Any] = []

    def add(self, block: Block) -> None:
        import pulp

        for cost in block.cost.tolist():
            self.columns.append(pulp.LpVariable(f"x{len(self.columns)}", 0, 1, self.category))
            self.model.objective.addterm(self.columns[-1], cost)
        entries = zip(block.columns.tolist(), block.values.tolist(), strict=True)
        terms = [(self.columns[column], value) for column, value in entries]
        for (start, stop), upper in zip(pairwise(block.starts), block.upper.tolist(), strict=True):
            if start < stop:
                row = pulp.LpAffineExpression(terms[start:stop])
                self.model.addConstraint(pulp.LpConstraint(row, pulp.LpConstraintLE, rhs=upper))

    def __call__(self, block: Block) -> Floats:
        import pulp

        self.add(block)
        if not self.columns:
            return np.zeros(0)
        self.model.solve(self.solver)
        if self.model.sol_status != pulp.LpSolutionOptimal:
            raise Unsolved(f"{self.solver.name}: {pulp.LpSolution[self.model.sol_status]}")
        return np.array([column.value() for column in self.columns], dtype=np.float64)
