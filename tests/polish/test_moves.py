"""The moves' incremental scores, against the surrogate worked out afresh."""

import numpy as np
import pytest

from tests.helpers import assert_valid, make_problem, noisy_distances, random_tree, symmetric
from treefit.model.settings import Settings
from treefit.polish import refit, search
from treefit.polish.descent import Descent, Landscape
from treefit.polish.topology import fingerprint, hang_from, interchanges

SHAPES = ["tree", "ultrametric"]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(5))
def test_no_sweep_raises_a_least_squares_error(shape, seed):
    rng = np.random.default_rng(seed)
    weights = symmetric(rng.random((25, 25)))
    problem = make_problem(noisy_distances(25, seed, noise=0.3), shape, 2, weights=weights)
    landscape, tree = Landscape(problem), random_tree(25, 99, shape)
    descent, topology = Descent(landscape, rng), landscape.topology(tree)
    errors = [problem.error(tree)]
    for _ in range(8):
        claimed, moved = descent.run(topology, 1)
        assert moved is not topology or len(errors) > 3
        topology = moved
        assert_valid(landscape.tree(topology), shape)
        errors.append(problem.error(landscape.tree(topology)))
        assert claimed == pytest.approx(errors[-1], rel=1e-5)
    assert errors == sorted(errors, reverse=True)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("norm", [1, 1.5, 2, 3])
def test_search_from_a_random_tree_beats_the_true_topology(shape, norm):
    problem = make_problem(noisy_distances(40, 3, shape, noise=0.02), shape, norm)
    found = search(problem, random_tree(40, 99, shape), Settings(effort="quick"))
    assert problem.error(found) <= problem.error(refit(problem, random_tree(40, 3, shape))) * 1.001


def test_hanging_from_any_leaf_keeps_paths_and_fingerprint():
    tree = random_tree(10, 0)
    landscape = Landscape(make_problem(tree.path_lengths()))
    topology = landscape.topology(tree)
    key = fingerprint(topology, False, True)
    for leaf in [3, 3, 9, 0, 5]:
        hang_from(topology, leaf)
        np.testing.assert_allclose(
            landscape.tree(topology).path_lengths(), tree.path_lengths(), 1e-6
        )
        assert fingerprint(topology, False, True) == key


@pytest.mark.parametrize(
    ("shape", "count"), [("tree", 2 * (10 - 3)), ("ultrametric", 2 * (10 - 2))]
)
def test_every_interchange_is_listed_once(shape, count):
    tree, rooted = random_tree(10, 0, shape), shape == "ultrametric"
    topology = Landscape(make_problem(tree.path_lengths(), shape)).topology(tree)
    keys = [fingerprint(one, rooted, True) for one in (topology, *interchanges(topology, rooted))]
    assert len(keys) == len(set(keys)) == count + 1
