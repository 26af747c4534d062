"""Turn scores into probabilities (Platt, 1999)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from reference_impl.arrays import Matrix, Vector


def probability(scores: Vector, A: float, B: float) -> Vector:
    """P(y = +1) = 1/(1 + exp(A f + B)), without overflow. A is negative for a useful model."""
    return np.asarray(np.exp(-np.logaddexp(0.0, A * scores + B)))


def sigmoid_targets(y: Vector, smooth: bool) -> Vector:
    """What the probabilities should approach: 1 and 0, or Platt's (N₊ + 1)/(N₊ + 2) and 1/(N₋ + 2)."""
    positives, negatives = int((y > 0).sum()), int((y < 0).sum())
    if not smooth:
        return np.where(y > 0, 1.0, 0.0)
    return np.where(y > 0, (positives + 1) / (positives + 2), 1 / (negatives + 2))


def negative_log_likelihood(scores: Vector, targets: Vector, A: float, B: float) -> float:
    """−Σ t log p + (1 − t) log(1 − p), written in z = A f + B so that no logarithm meets a zero."""
    z = A * scores + B
    return float(np.sum(targets * np.logaddexp(0.0, z) + (1 - targets) * np.logaddexp(0.0, -z)))


def fit_sigmoid(scores: Vector, y: Vector, *, smooth: bool = True) -> tuple[float, float]:
    """Return the A and B of greatest likelihood, by Newton's method with backtracking (Lin, Lin and Weng, 2007).

    Smoothed targets keep the optimum finite even where the scores separate the classes.
    """
    targets = sigmoid_targets(y, smooth)
    design = np.column_stack([scores, np.ones(len(y))])
    theta = np.zeros(2)
    for _ in range(100):
        p = probability(scores, *theta)
        gradient = design.T @ (targets - p)
        hessian = (design.T * (p * (1 - p))) @ design + 1e-12 * np.eye(2)
        step = np.linalg.solve(hessian, -gradient)
        if -gradient @ step < 1e-12:  # twice the decrease that is left
            break
        loss = negative_log_likelihood(scores, targets, *theta)
        while negative_log_likelihood(scores, targets, *(theta + step)) > loss:
            step /= 2
        theta += step
    return float(theta[0]), float(theta[1])


def out_of_fold_scores(
    X: Matrix, y: Vector, folds: NDArray[np.int64], fit: Callable[[Matrix, Vector], Callable[[Matrix], Vector]]
) -> Vector:
    """Score each row with a model that never saw its fold. `fit(X, y)` returns a function that scores new rows."""
    scores = np.empty(len(y))
    for fold in np.unique(folds):
        held_out = folds == fold
        score = fit(X[~held_out], y[~held_out])
        scores[held_out] = score(X[held_out])
    return scores
