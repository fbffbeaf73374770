"""Matrices."""

import csv
import numpy as np
from treefit.formats.binary import read_binary, write_binary
from treefit.formats.text import create_text, extension, open_text
from treefit.model.matrix import DistanceMatrix


def read_matrix(path, format=None):
    if extension(path) == ".tfm":
        return read_binary(path)
    with open_text(path) as stream:
        rows = list(csv.reader(stream, delimiter="," if extension(path) == ".csv" else "\t"))[1:]
    values = [[np.nan if c == "NA" else float(c) for c in row[1:]] for row in rows]
    return DistanceMatrix(values, [row[0] for row in rows])


def write_matrix(matrix, path):
    if extension(path) == ".tfm":
        return write_binary(matrix, path)
    with create_text(path) as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerow(["", *matrix.names])
        for name, row in zip(matrix.names, matrix.values.tolist()):
            writer.writerow([name, *(v if np.isfinite(v) else "NA" for v in row)])
