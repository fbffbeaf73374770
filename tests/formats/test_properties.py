"""Awkward names come back unchanged, and damaged files give the user's error."""

import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from tests.formats.samples import ALIGNMENTS, MATRICES, NAMES
from tests.helpers import noisy_distances, random_tree
from treefit import DistanceMatrix, InputError, read_matrix, read_tree, write_matrix, write_tree
from treefit.formats.bed import read_mask
from treefit.formats.limits import read_limits
from treefit.formats.points import read_points
from treefit.formats.readers import read_input
from treefit.formats.sheets import read_metadata, read_sheet
from treefit.formats.sizes import input_size
from treefit.formats.tables import read_table, write_table
from treefit.formats.trees import read_trees

AWKWARD = [
    *("a_b", "a b", "A_b", "007", "1e5", "NA", "0", "1", "2", "0.25", "x 1", "x 0.50", "it's"),
    *('say "hi"', '"', "'", "(a)", "[b]", "a:b", "a,b", "a;b", "é 中", "<script>", "=SUM(A1)"),
    *("#c", ">d", "-", "?", "end;", "matrix", "a\\", "a  b", "a|b", "sep=;", "a rather long name"),
]
LETTERS = "ab01 _'\"()[]{}:;,.=#>-+|\\é"


def awkward_names(seed):
    rng = random.Random(seed)
    made_up = ["".join(rng.choices(LETTERS, k=rng.randint(1, 12))).strip() for _ in range(9)]
    pool = sorted({*AWKWARD, *made_up} - {""})
    return tuple(rng.sample(pool, rng.choice([2, 2, 3, 3, 4, 6, len(pool)])))


@pytest.mark.parametrize("suffix", ["tsv", "csv", "phy", "nex", "tfm"])
def test_matrices_round_trip(tmp_path, suffix):
    for seed in range(250):
        names = awkward_names(seed)
        values = noisy_distances(len(names), seed) * [1e-7, 1, 1e7][seed % 3]
        matrix = DistanceMatrix(values.round() if seed % 2 else values, names)
        write_matrix(matrix, tmp_path / f"m.{suffix}")
        copy = read_matrix(tmp_path / f"m.{suffix}")
        assert copy.names == names
        np.testing.assert_array_equal(copy.values, matrix.values)


@pytest.mark.parametrize("suffix", ["nwk", "nex"])
def test_trees_round_trip(tmp_path, suffix):
    for seed in range(150):
        names = awkward_names(seed)
        tree = replace(random_tree(len(names), seed), names=names)
        write_tree(tree, tmp_path / f"t.{suffix}")
        copy = read_tree(tmp_path / f"t.{suffix}")
        assert sorted(copy.names) == sorted(names)
        np.testing.assert_array_equal(copy.restricted(names).path_lengths(), tree.path_lengths())


@pytest.mark.parametrize("suffix", ["tsv", "csv"])
def test_tables_round_trip(tmp_path, suffix):
    for seed in range(150):
        rows = [{"taxon": name, "cluster": name} for name in awkward_names(seed)]
        write_table(rows, tmp_path / f"t.{suffix}")
        assert read_table(tmp_path / f"t.{suffix}") == rows


def damaged(text, rng):
    for _ in range(rng.randint(1, 3)):
        at, lines = rng.randrange(len(text) + 1), text.split("\n")
        rng.shuffle(lines)
        junk = rng.choice([*"\n\n\t\t ,;:'\"()[]{}#>!=.-09x\0²é", "NA", "9" * 30, "1e999"])
        text = rng.choice(
            [
                text[:at],
                text[:at] + junk + text[at:],
                text[:at] + junk + text[at + 1 :],
                text[:at] + text[at + rng.choice([1, 3, 20]) :],
                text[:at] + lines[0] + "\n" + text[at:],
            ]
        )
    return text


DAMAGE = {
    "alignments": (ALIGNMENTS.values(), [read_input, input_size]),
    "matrices": (MATRICES.values(), [read_input, input_size]),
    "trees": (
        [
            "[&R]((a:1,'b c':2e-3)95:1[7],(d,e)0.5/3:[&x]2);\n",
            "#NEXUS\nbegin trees;\ntranslate 1 a, 2 'b';\ntree t = [&U] (1:1,2:2,c);\nend;\n",
        ],
        [read_trees],
    ),
    "tables": (
        [
            "sample,input,mask\nB,x.fa,~y\n007,z,\n",
            "a\tb\tlower\tupper\nB\t007\t1\t2\n007\tdog-2\t\t3.5\n",
            "id;x;y\nB;1;2,5\n007;3;4\n",
            "1 2.5\n3 4\n",
            "chr\t1\t5\nchr\t7\t9\n",
        ],
        [
            read_sheet,
            read_points,
            lambda path: input_size(path, points=True),
            lambda path: read_metadata(path, NAMES),
            lambda path: read_limits(path, NAMES),
            lambda path: read_mask(path, 10),
        ],
    ),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_gives_the_users_error_and_never_another(saved, kind):
    (texts, readers), rng, refused = DAMAGE[kind], random.Random(0), 0
    for text in rng.choices(list(texts), k=600):
        path = saved(damaged(text, rng))
        for reader in readers:
            try:
                reader(path)
            except InputError as error:
                assert str(error).startswith(f"{path}: ") and "\n" not in str(error)
                refused += 1
    assert refused > 200


def test_damage_to_the_binary_header_gives_the_users_error(tmp_path, saved):
    write_matrix(DistanceMatrix([1, 2, 3], "abc"), tmp_path / "m.tfm")
    whole, rng = (tmp_path / "m.tfm").read_bytes(), random.Random(0)
    for _ in range(300):
        at = rng.randrange(15, whole.index(b"}"))
        with suppress(InputError):
            path = saved(whole[:at] + bytes([rng.choice(b'019 "[],.-\xff')]) + whole[at + 1 :])
            assert read_matrix(path).condensed().tolist() == [1, 2, 3]
