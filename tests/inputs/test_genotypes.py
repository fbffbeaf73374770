"""VCFs, allele profiles and genomes, from the file to the dataset."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from tests.formats.genotypes import mutated, random_genome, vcf
from treefit import InputError, read_matrix, read_tree
from treefit.inputs.registry import names_in, open_dataset, size_of
from treefit.model.settings import Settings

SNPS = (
    "one 3 A G . GT 0 1 1",
    "one 5 C T . GT 0 0 1",
    "two 3 T C . GT 0 0 1",
    "two 4 G A . GT 1 1 1",
)


def opened(path, **settings):
    return open_dataset(path, Settings(**settings))


def clusters(matrix, thresholds):
    tree = linkage(matrix.condensed(), "single")
    return [fcluster(tree, threshold, "distance").max() for threshold in thresholds]


def test_the_tuberculosis_outbreak(corpus):
    dataset = opened(corpus / "real" / "tb_outbreak.vcf.gz")
    matrix = dataset.matrix
    assert (dataset.kind, dataset.taxa, dataset.sites.sites, dataset.unit) == (
        "variants",
        150,
        2033,
        "SNPs",
    )
    assert "245 that are not SNPs" in dataset.notes[0]
    assert "11,981 mixed" in dataset.notes[1]
    assert matrix.reordered(["G22565", "G22566", "G22567"]).values[0].tolist() == [0, 2, 71]
    assert (matrix.values.max(), matrix.condensed().sum()) == (108, 599_908)
    assert clusters(matrix, [5, 12]) == [24, 11]
    called = [sample.called for sample in dataset.quality.samples]
    assert np.round([np.median(called), min(called)], 2).tolist() == [0.89, 0.83]
    assert dataset.sites.selection.omitted.sum() == 4_411_532 - 2033


def test_the_listeria_profiles(corpus):
    path = corpus / "real" / "listeria_alleles.tsv"
    assert size_of(path, Settings())[:3] == ("profiles", 865, 1748)
    matrix = opened(path, min_called=0.95).matrix
    published = read_matrix(corpus / "real" / "listeria_cgmlst.tsv")
    assert (matrix.taxa, matrix.unit) == (861, "alleles")
    np.testing.assert_array_equal(matrix.reordered(published.names).values, published.values)
    assert clusters(matrix, [4, 7, 14]) == [556, 484, 373]


def test_a_mask_is_in_the_coordinates_of_each_contig(saved):
    path, mask = saved(vcf(*SNPS)), saved("two\t0\t3\ntwo\t1\t2\none\t5\t7\n", "m.bed")
    assert opened(path).matrix.condensed().tolist() == [1, 3, 2]
    dataset = opened(path, mask=mask)
    assert dataset.matrix.condensed().tolist() == [1, 2, 1]
    assert dataset.sites.selection.omitted.sum() == 100 - 5 - 3
    with pytest.raises(InputError, match="the input's contigs are 'one', 'two'"):
        opened(path, mask=saved("chr\t0\t3\n", "m.bed"))


def test_the_reference_or_a_length_gives_the_constant_sites(saved):
    path, text = saved(vcf(*SNPS)), ">one x\nGGAGCNNa\n>two\nccTG\n"
    by_bases = opened(path, genome=saved(text, "g.fa"), mask=saved("one\t0\t1\n", "m.bed"))
    assert by_bases.sites.selection.omitted.tolist() == [1, 2, 2, 0]  # A, G, C, T
    share = opened(path, genome_length=1000, model="p").matrix.condensed()
    np.testing.assert_allclose(share, [0.001, 0.003, 0.002])
    with pytest.raises(InputError, match="not the VCF's reference, which has C at one:5"):
        opened(path, genome=saved(text.replace("GCN", "GTN"), "g.fa"))
    with pytest.raises(InputError, match="give --genome or --genome-length"):
        opened(saved(vcf(*SNPS, header="##fileformat=VCFv4.2\n")), model="jc69")


def test_heterozygous_diploids_are_compared_by_their_alleles(saved):
    path = saved(vcf("one 1 A G . GT 0/0 0/1 1/1", "one 2 A G . GT 0/1 1|0 0/0"))
    dataset = opened(path)
    assert dataset.matrix.condensed().tolist() == [0.25, 0.75, 0.5]
    assert "taken as diploids" in dataset.notes[1]
    assert opened(path, model="snps").matrix.condensed().tolist() == [0.5, 1.5, 1]
    assert opened(path, heterozygous="unknown").names == ("a", "c")


def test_a_merged_vcf_with_no_reference_calls_is_refused(saved):
    with pytest.raises(InputError, match="bcftools merge -0"):
        opened(saved(vcf("one 1 A G . GT 1 . .", "one 2 A G . GT . 1 1")))


def test_a_poor_profile_is_left_out_and_loci_give_support(saved, cli, tmp_path):
    groups = {"a": "1" * 30, "b": "1" * 29 + "2", "c": "2" * 30, "d": "2" * 29 + "3"}
    rows = [["FILE", *(f"l{k}" for k in range(30))], *([k, *v] for k, v in groups.items())]
    path = saved("\n".join(map("\t".join, [*rows, ["poor", "1", *["LNF"] * 29]])))
    assert [entry["name"] for entry in opened(path).quality.excluded] == ["poor"]
    assert opened(path, exclude=("a",), model="p", min_called=0.5).names == tuple("bcd")
    done = cli("fit", path, "--method", "nj", "--bootstrap", 20, "-o", tmp_path / "t.nwk")
    assert done.exit_code == 0, done.stderr
    assert np.nanmax(read_tree(tmp_path / "t.nwk").support) == 100


def test_a_folder_and_its_sketches_give_the_same_distances(tmp_path, cli):
    rng, folder = np.random.default_rng(0), tmp_path / "genomes"
    genome = random_genome(rng, 5000)
    folder.mkdir()
    texts = {"a": genome, "b": mutated(rng, genome, 0.01), "half": genome[:2500], "none": ""}
    for name, text in (texts | {"other": random_genome(rng, 5000)}).items():
        (folder / f"{name}.fasta").write_text(text and f">contig\n{text}\n")
    dataset = opened(folder)
    flags = {sample.name: sample.flags for sample in dataset.quality.samples if sample.flags}
    assert flags == {"half": ("size",), "none": ("empty",), "other": ("no-distance",)}
    assert names_in(folder, Settings()) == ("a", "b", "half", "none", "other")
    first, *rest = sorted(folder.iterdir())
    cli("sketch", *rest, "-o", tmp_path / "old.sketch")
    cli("sketch", tmp_path / "old.sketch", first, "-o", tmp_path / "all.sketch")
    again = opened(tmp_path / "all.sketch")
    assert (again.names, again.quality) == (("a", "b", "half"), dataset.quality)
    np.testing.assert_array_equal(again.matrix.values, dataset.matrix.values)
