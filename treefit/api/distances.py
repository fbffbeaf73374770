"""Distances."""

import numpy as np
from treefit.model.matrix import DistanceMatrix


def distance_matrix(alignment, model=None, **settings):
    states = b"ACGT" if alignment.alphabet == "dna" else b"ARNDCQEGHILKMFPSTWYV"
    model = model or ("jc69" if alignment.alphabet == "dna" else "poisson")
    hot = [(alignment.characters == s).astype(np.float32) for s in states]
    known = sum(hot)
    shared = (known @ known.T).astype(float)
    differing = shared - sum(h @ h.T for h in hot)
    with np.errstate(all="ignore"):
        p = differing / shared
        d = {
            "snps": differing,
            "p": p,
            "jc69": -0.75 * np.log(np.maximum(1 - p / 0.75, 0)),
            "poisson": -np.log(1 - p),
        }[model]
    return DistanceMatrix.trusted(
        d + 0.0, alignment.names, "SNPs" if model == "snps" else "substitutions per site"
    )
