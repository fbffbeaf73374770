"""A bound above the optimum is the worst fault there could be."""

from dataclasses import replace

import numpy as np
import pytest

from tests.helpers import (
    assert_valid,
    awkward_problem,
    make_problem,
    noisy_distances,
    optimum,
    random_tree,
)
from treefit.bounds import bounding
from treefit.bounds.blocks import blocks
from treefit.bounds.bounding import lower_bound
from treefit.bounds.checker import proven_bound
from treefit.bounds.grid import level_bound
from treefit.methods import best
from treefit.model.settings import Settings

SHAPES, NORMS = ["tree", "ultrametric"], [1, 1.5, 2, np.inf]


def check_against_enumeration(problem):
    least, bound = optimum(problem), lower_bound(problem, Settings(effort="quick")).value
    tree = best.fit(problem, Settings()).tree
    assert_valid(tree, problem.shape)
    assert problem.allows(tree)
    assert bound <= min(least, problem.error(tree))
    assert problem.error(tree) <= least * (1 + 1e-6) + 1e-9 * problem.magnitude()
    if problem.shape == "tree":
        certified = lower_bound(problem, Settings(effort="quick"), certify=True)
        assert certified.value <= proven_bound(certified.certificate, problem) <= least
    elif problem.norm < np.inf:
        assert max(level_bound(problem, levels, 20) for levels in (2, 3, 7)) <= least
    return bound / least if least else 1


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("seed", [0, 1, 2, 4, 11, 19])
def test_bound_and_best_fit_bracket_the_optimum(shape, norm, seed):
    taxa = 6 if shape == "tree" and seed < 4 else 5
    assert check_against_enumeration(awkward_problem(taxa, seed, shape, norm)) > 0.3


def test_seven_taxa():
    assert check_against_enumeration(awkward_problem(7, 3, "tree", 1)) > 0.5


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("scale", [1e-8, 0.3, 1e8])
def test_exact_input_is_bounded_by_zero(shape, norm, scale):
    paths = scale * random_tree(12, 0, shape).path_lengths()
    assert lower_bound(make_problem(paths, shape, norm), Settings(effort="quick")).value == 0


def test_a_broken_triangle_is_priced_exactly():
    problem = make_problem(np.array([[0, 1, 5], [1, 0, 1], [5, 1, 0.0]]))
    assert lower_bound(problem, Settings()).value == pytest.approx(3)


@pytest.mark.parametrize("taxa", [9, 23, 60])
def test_blocks_share_out_every_pairs_weight(taxa):
    problem, total = awkward_problem(taxa, 2, "tree", 1), np.zeros((taxa, taxa))
    for block in blocks(taxa, 8, np.random.default_rng(0)):
        total[np.ix_(block.taxa, block.taxa)] += block.of(problem).weights
    np.testing.assert_allclose(total, problem.weights)


@pytest.mark.parametrize("norm", [1, 1.5, 2])
def test_blocks_give_one_certificate(norm, monkeypatch):
    problem = make_problem(noisy_distances(40, 0), norm=norm)
    whole = lower_bound(problem, Settings(effort="quick")).value
    monkeypatch.setattr(bounding, "blocks", lambda taxa, most, rng: blocks(taxa, 20, rng))
    cut = lower_bound(problem, Settings(effort="quick"), certify=True)
    assert 0.7 * whole < cut.value <= proven_bound(cut.certificate, problem) < whole


@pytest.mark.parametrize("norm", NORMS)
def test_the_checker_is_sound_for_any_duals(norm):
    problem, rng = awkward_problem(5, 1, "tree", norm), np.random.default_rng(0)
    least, honest = optimum(problem), lower_bound(problem, Settings(), certify=True).certificate
    for count in rng.integers(1, 30, 200):
        forged = replace(honest, quartets=rng.integers(5, size=(count, 4)), duals=rng.random(count))
        assert proven_bound(forged, problem) <= least
