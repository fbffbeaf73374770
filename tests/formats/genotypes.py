"""Small VCFs, profiles and genomes for tests."""

HEADER = (
    "##fileformat=VCFv4.2\n"
    "##contig=<ID=one,length=60>\n##contig=<ID=two,length=40>\n"
    '##FILTER=<ID=low,Description="x">\n'
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="x">\n'
    '##FORMAT=<ID=FT,Number=1,Type=String,Description="x">\n'
)


def vcf(*records, names="a b c", header=HEADER):
    """Each record is `contig place ref alt filter format call...`."""
    lines = [f"#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT {names}".split()]
    for contig, place, ref, alt, filter, *calls in map(str.split, records):
        lines.append([contig, place, ".", ref, alt, ".", filter, ".", *calls])
    return header + "".join("\t".join(line) + "\n" for line in lines)


def random_genome(rng, length):
    return "".join(rng.choice(list("ACGT"), length))


def mutated(rng, genome, share):
    changed = rng.random(len(genome)) < share
    other = dict(zip("ACGT", "CGTA", strict=True))
    return "".join(other[base] if hit else base for base, hit in zip(genome, changed, strict=True))
