"""One small alignment and one small matrix, each in every layout that is read."""

NAMES = ("Ursus_arct", "B", "007", "dog-2")
ROWS = (
    "ACGTACGTACGTAAGGCCTTACGT",
    "ACGTACGAACGTAAGGCC--ACGT",
    "ACCTACGAACGTTAGGCCTTAC?T",
    "TCCTACGAACGTTAGGCATTACGT",
)
DOTTED = (
    ROWS[0],
    *("".join("." if a == b else b for a, b in zip(ROWS[0], r, strict=True)) for r in ROWS[1:]),
)


def each(pattern, rows=ROWS):
    """A pattern of the name {0}, the row {1} and the row's halves {2} and {3}, for every taxon."""
    return "".join(pattern.format(n, r, r[:12], r[12:]) for n, r in zip(NAMES, rows, strict=True))


def nexus(format, matrix, before=""):
    return (
        f"#NEXUS\n{before}BEGIN DATA;\nDIMENSIONS NTAX=4 NCHAR=24;\nFORMAT {format};\n"
        f"MATRIX\n{matrix};\nEND;\n"
    )


TAXA = f"begin taxa; dimensions ntax=4; taxlabels {' '.join(NAMES)}; end;\n"
BLOCKS = each("{0:12}{2}\n") + "\n" + each("{0:12}{3}\n")
INSERTS = (ROWS[0][:5] + "acg" + ROWS[0][5:], ROWS[1] + "t", *ROWS[2:])

ALIGNMENTS = {
    "fasta": each(">{0}\n{1}\n"),
    "fasta, wrapped with descriptions": ";old comment\n\n" + each(">{0} a gene\n{2} \n\n{3}\n"),
    "fasta, RNA in lower case": each(">{0}\n{1}\n", [r.lower().replace("t", "u") for r in ROWS]),
    "fasta, matches as dots": each(">{0}\n{1}\n", DOTTED),
    "a2m, gaps as dots": each(">{0}\n{1}\n", [row.replace("-", ".") for row in ROWS]),
    "a3m": "#name\n>ss_pred\nCCHH\n" + each(">{0}\n{1}\n", INSERTS),
    "phylip, relaxed": "4 24\n" + each("{0} {1}\n"),
    "phylip, tabs": "4\t24\n" + each("{0}\t{1}\n"),
    "phylip, strict": " 4 24\n" + each("{0:10}{2} {3}\n"),
    "phylip, interleaved": " 4 24 I\n" + each("{0:10}{2}\n") + "\n" + each("    {3}\n"),
    "phylip, names in every block": "4 24\n" + BLOCKS,
    "phylip, strict and wrapped": "4 24\n" + each("{0:10}{2}\n{3}\n"),
    "phylip, relaxed and wrapped": "4 24\n" + each("{0} {2}\n{3}\n"),
    "phylip, matches as dots": "4 24\n" + each("{0} {1}\n", DOTTED),
    "paml": "4 24\n\n" + each("{0}\n{1}\n"),
    "nexus": nexus("datatype=dna gap=-", each("'{0}' [a [nested] note; it's] {1}\n")),
    "nexus, interleaved": nexus("DATATYPE = 'DNA' interleave", BLOCKS),
    "nexus, wrapped": nexus("datatype=nucleotide interleave=no", each("{0}\n{2}\n{3} ")),
    "nexus, matches as dots": nexus("datatype=dna matchchar=.", each("{0} {1}\n", DOTTED)),
    "nexus, own symbols": nexus(
        "datatype=dna gap=. missing=0",
        each("{0} {1}\n", [r.replace("-", ".").replace("?", "0") for r in ROWS]),
    ),
    "nexus, polymorphism": nexus("datatype=dna", each("{0}\n{1}\n").replace("?", "{A G}")),
    "nexus, no labels": nexus("datatype=dna nolabels", each("{2}\n{3}\n"), TAXA),
    "clustal": "CLUSTAL O(1.2.4) multiple sequence alignment\n\n\n"
    + BLOCKS.replace("\n\n", "\n             *  **\n\n"),
    "clustal, from MUSCLE": "MUSCLE (3.8) multiple sequence alignment\n\n" + BLOCKS,
    "stockholm": "# STOCKHOLM 1.0\n#=GF ID x\n" + BLOCKS.replace("--", "..") + "#=GC RF xx\n//\n",
    "mega": "#mega\n!Title x;\n!Format DataType=DNA identical=.;\n" + each("#{0}\n{1}\n", DOTTED),
    "mega, interleaved with groups": "#MEGA\nTitle: old style\n\n"
    + each("#{0}_{{g}} {2} [12]\n", DOTTED)
    + "!Gene=second;\n"
    + each("#{0}_{{g}} {3}\n", DOTTED),
}

SQUARE = [[0, 0.5, 1.25, 3], [0.5, 0, 2, 4.5], [1.25, 2, 0, 1e-3], [3, 4.5, 1e-3, 0]]
PARTS = {
    "square": lambda k: slice(None),
    "lower": lambda k: slice(k),
    "lower with diagonal": lambda k: slice(k + 1),
    "upper": lambda k: slice(k + 1, None),
    "upper with diagonal": lambda k: slice(k, None),
}


def rows(part="square", gap="\t", name="{}", number="{}", padded=False):
    lines = []
    for k, row in enumerate(SQUARE):
        blanks = [""] * ((PARTS[part](k).start or 0) * padded)
        cells = [*blanks, *map(number.format, row[PARTS[part](k)])]
        lines.append(gap.join([name.format(NAMES[k]), *cells]) + "\n")
    return "".join(lines)


def pairs(pattern, both=False):
    chosen = [(i, j) for i in range(4) for j in range(4) if both or i < j]
    return "".join(pattern.format(NAMES[i], NAMES[j], SQUARE[i][j], i * 4 + j) for i, j in chosen)


def distances(format, matrix):
    return f"#nexus\n{TAXA}begin distances;\nformat {format};\nmatrix\n{matrix};\nend;\n"


HEADER = "\t".join(["", *NAMES]) + "\n"
TSV = HEADER + rows()
CSV = TSV.replace("\t", ",")
MEGA = "#mega\n!Format DataType=Distance DataFormat={} NTaxa=4;\n" + each("[ 1] #{0}\n")

MATRICES = {
    **{f"tsv, {part}": HEADER + rows(part, padded=True) for part in PARTS},
    **{f"tsv, ragged {part}": HEADER + rows(part) for part in PARTS if "upper" in part},
    **{f"csv without header, {part}": rows(part, ",") for part in PARTS},
    **{f"phylip, {part}": "    4\n" + rows(part, " ", "{:10}") for part in PARTS},
    **{f"phylip, wrapped {part}": "4\n" + rows(part, "\n  ") for part in PARTS},
    "phylip, name touches value": "4\n" + rows("square", " ", "{:10}").replace("ct 0", "ct0"),
    "mash": "\t4\n" + rows("lower"),
    "a program's name in the corner": "snp-dists 0.8.2" + TSV,
    "a comment in the corner": "#OTU ID" + TSV,
    "write.csv": '"",' + ",".join(f'"{n}"' for n in NAMES) + "\n" + rows(gap=",", name='"{}"'),
    "write.table": " ".join(f'"{n}"' for n in NAMES) + "\n" + rows(gap=" ", name='"{}"'),
    "R's column names": "Ursus_arct\tB\tX007\tdog.2\n" + rows(),
    "no empty row or column": "\t".join(["", *NAMES[:3]]) + rows("lower").removeprefix(NAMES[0]),
    "names along the top only": HEADER[1:] + rows(name="")[1:].replace("\n\t", "\n"),
    "exponents": HEADER + rows(number="{:.3E}"),
    "decimal commas": TSV.replace("\t", ";").replace(".", ","),
    "decimal commas and tabs": TSV.replace(".", ","),
    "declared delimiter": "sep=;\n" + TSV.replace("\t", ";"),
    "title and notes": "Distances, second run\n\n" + CSV.replace("\nB", "\n,,,,\nB") + "\nend\n",
    "spaces and trailing commas": CSV.replace(",", " , ").replace("\n", ",,\n"),
    "empty first column": "," + CSV.replace("\n", "\n,"),
    "molten": pairs("{},{},{}\n", both=True),
    "molten with header": "a\tb\tdistance\n" + pairs("{}\t{}\t{}\n"),
    "molten from R": '"","Var1","Var2","value"\n' + pairs('"{3}","{0}","{1}",{2}\n', both=True),
    "mash dist": pairs("{}\t{}\t{}\t0\t456/1000\n", both=True),
    "nexus, lower": distances("", rows("lower with diagonal", " ")),
    "nexus, upper": distances("triangle=UPPER nodiagonal", rows("upper", " ", "'{}'")),
    "nexus, no labels": distances("triangle=both labels=no", rows(name="")),
    "nexus, interleaved": distances(
        "interleave nodiagonal", rows("lower", " ").replace(" 0.001", "\n\ndog-2 0.001")
    ),
    "mega, lower": MEGA.format("LowerLeft") + "[ 1 2 3 ]\n" + rows("lower", " ", "[9]"),
    "mega, upper": MEGA.format("UpperRight") + rows("upper", " ", ""),
}
