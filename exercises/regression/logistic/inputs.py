"""Rows of Breast Cancer Wisconsin (Diagnostic), by Wolberg, Street and Mangasarian, as scikit-learn ships it."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

# Importing scikit-learn would take longer than grading does, so its file is read directly.
FILE = Path(find_spec("sklearn").origin).parent / "datasets/data/breast_cancer.csv"
TABLE = np.loadtxt(FILE, delimiter=",", skiprows=1)
FEATURES, LABELS = TABLE[:, :-1], TABLE[:, -1]
FEATURES = (FEATURES - FEATURES.mean(axis=0)) / FEATURES.std(axis=0)


def draw(rng, zeros, ones, columns):
    rows = [rng.choice(np.flatnonzero(LABELS == label), count, replace=False) for label, count in enumerate((zeros, ones))]
    rows = rng.permutation(np.concatenate(rows))
    return FEATURES[rows][:, rng.choice(30, columns, replace=False)].round(2), 1.0 * LABELS[rows]


def inputs(rng):
    yield *draw(rng, 2, 6, 1), 1.0
    yield *draw(rng, 7, 3, 2), 0.3
    yield *draw(rng, 55, 95, 10), 0.01
    yield *draw(rng, 25, 35, 30), 0.03  # so many columns that the classes are usually separable
    yield *draw(rng, 45, 55, 30), 1.0
    yield *draw(rng, 12, 88, 10), 0.5  # a rare class needs a large b, so a penalty on b shows

    X, y = draw(rng, 55, 25, 5)
    yield np.insert(X, 2, 0.0, axis=1), y, 0.1
