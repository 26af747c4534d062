"""Rows of Breast Cancer Wisconsin (Diagnostic), by Wolberg, Street and Mangasarian, as scikit-learn ships it."""

import numpy as np
from sklearn.datasets import load_breast_cancer

FEATURES, LABELS = load_breast_cancer(return_X_y=True)
FEATURES = (FEATURES - FEATURES.mean(axis=0)) / FEATURES.std(axis=0)


def draw(rng, zeros, ones, columns):
    malignant = rng.choice(np.flatnonzero(LABELS == 0), zeros, replace=False)
    benign = rng.choice(np.flatnonzero(LABELS == 1), ones, replace=False)
    rows = rng.permutation(np.append(malignant, benign))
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
