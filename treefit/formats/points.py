"""Points."""

import numpy as np


def read_points(path):
    array = (
        np.load(path)
        if str(path).endswith(".npy")
        else np.loadtxt(path, delimiter="," if str(path).endswith(".csv") else None)
    )
    return array, tuple(map(str, range(len(array))))
