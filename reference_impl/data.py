"""Breast Cancer Wisconsin (diagnostic), by Wolberg, Street and Mangasarian, as scikit-learn ships it."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from reference_impl.arrays import Matrix, Vector


def load_data() -> tuple[Matrix, Vector]:
    """Return X, of shape (569, 30) with standardised columns, and y: −1 for malignant, +1 for benign.

    Columns 0 to 9 are means (0 is radius, 1 is texture), 10 to 19 standard errors, and 20 to 29 the worst values
    (20 is radius, 27 is concave points).
    """
    X, target = _table()[:, :-1], _table()[:, -1]
    return (X - X.mean(axis=0)) / X.std(axis=0), np.where(target == 1, 1.0, -1.0)


@cache
def _table() -> Matrix:
    # Importing scikit-learn costs as much as grading twenty submissions, so its file is read directly.
    package = find_spec("sklearn")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("scikit-learn supplies the data set, and it is not installed")
    return np.loadtxt(Path(package.origin).parent / "datasets/data/breast_cancer.csv", delimiter=",", skiprows=1)
