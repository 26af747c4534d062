"""Name a primal solver's mistake, by finding the other objective that its answers minimise."""

from collections.abc import Callable
from functools import partial

import numpy as np

from grading.api import Case
from reference_impl import fit_hinge, fit_kernel_svm, hinge_loss, primal_objective
from reference_impl.arrays import Matrix, Vector
from reference_impl.smo import smo

from ..judging.dual import OBJECTIVE_TOLERANCE

TOLERANCE = 1e-3

# How far (w, b) is above the minimum of some objective on a case, as a share of that minimum.
Gap = Callable[[Case, Vector, float], float]
Fit = Callable[[Matrix, Vector, float], tuple[Vector, float]]  # the student's solver


def fit_with_penalised_bias(X: Matrix, y: Vector, C: float) -> tuple[Vector, float]:
    # b becomes the weight of a column of ones. The dual then has no equality, so a free extra variable absorbs it.
    K = np.pad(X @ X.T + 1, (0, 1))
    lower = np.append(np.minimum(0, C * y), -np.inf)
    upper = np.append(np.maximum(0, C * y), np.inf)
    u = smo(K, np.append(y, 0), lower, upper, TOLERANCE)[0][:-1]
    return u @ X, float(u.sum())


def _penalised_gap(reweigh: Callable[[float, int], float], case: Case, w: Vector, b: float) -> float:
    X, y = case.X, case.y
    C = reweigh(case.C, len(case.y))

    def objective(w: Vector, b: float) -> float:
        return primal_objective(X, y, w, b, C) + b * b / 2

    return objective(w, b) / objective(*fit_with_penalised_bias(X, y, C)) - 1


def _reweighted_gap(reweigh: Callable[[float, int], float], case: Case, w: Vector, b: float) -> float:
    X, y = case.X, case.y
    C = reweigh(case.C, len(case.y))
    return primal_objective(X, y, w, b, C) / primal_objective(X, y, *fit_hinge(X, y, C, tol=TOLERANCE), C) - 1


def _squared_gap(factor: float, case: Case, w: Vector, b: float) -> float:
    # The squared hinge's dual is a hard margin on K + I/(2C), and its optimum is ½ Σ α.
    X, y = case.X, case.y
    C = factor * case.C
    alpha, _ = fit_kernel_svm(X @ X.T + np.eye(len(y)) / (2 * C), y, np.inf, tol=TOLERANCE)
    return float((w @ w / 2 + C * (hinge_loss(y, X @ w + b) ** 2).sum()) / (alpha.sum() / 2) - 1)


# Each with the mistakes that lead to it, separated by spaces.
OTHER_OBJECTIVES: list[tuple[str, Gap]] = [
    ("bias-penalised", partial(_penalised_gap, lambda C, n: C)),
    ("mean-instead-of-sum", partial(_reweighted_gap, lambda C, n: C / n)),
    ("mean-instead-of-sum bias-penalised", partial(_penalised_gap, lambda C, n: C / n)),
    ("half-missing", partial(_reweighted_gap, lambda C, n: C / 2)),
    ("squared-hinge", partial(_squared_gap, 1.0)),
    ("squared-hinge", partial(_squared_gap, 0.5)),
    ("c-inverted", partial(_reweighted_gap, lambda C, n: 1 / (C * n))),
    ("c-inverted", partial(_reweighted_gap, lambda C, n: 1 / C)),
    ("c-ignored", partial(_reweighted_gap, lambda C, n: 1.0)),
]


def name_mistakes(cases: list[Case], answers: list[tuple[Vector, float]]) -> list[str]:
    """Return the mistakes whose objective the answers minimise much better than the true one."""

    def gaps(gap: Gap, sign: float = 1) -> Vector:
        return np.array([gap(case, w, sign * b) for case, (w, b) in zip(cases, answers, strict=True)])

    true_gaps = gaps(partial(_reweighted_gap, lambda C, n: C))
    if not any(w.any() for w, _ in answers):
        return []
    if all(b == 0 for _, b in answers):
        return ["bias-missing"]
    failing = true_gaps > OBJECTIVE_TOLERANCE
    if not failing.any():
        return []
    fitting = []
    candidates = [(mistake, gaps(gap)) for mistake, gap in OTHER_OBJECTIVES]
    for mistake, other in [("bias-sign", gaps(partial(_reweighted_gap, lambda C, n: C), sign=-1)), *candidates]:
        # A solver with a mistake may also be slow to converge, so its fit need only be close on some failing cases.
        explains = (other[failing] < true_gaps[failing] / 4).sum() >= failing.sum() / 2
        explains &= (other[failing] < np.maximum(true_gaps[failing], OBJECTIVE_TOLERANCE * 2)).all()
        # Stopping early shrinks w and b as a penalty does, so the worst case, or two, must be explained almost wholly.
        is_worst_explained = other[true_gaps.argmax()] < true_gaps.max() / 25
        explains &= is_worst_explained or (other[failing] < true_gaps[failing] / 200).sum() >= 2
        if explains and np.median(other) <= OBJECTIVE_TOLERANCE and (other[~failing] <= 2 * OBJECTIVE_TOLERANCE).all():
            fitting.append((np.log(np.maximum(other, TOLERANCE)).sum(), mistake))
    return min(fitting)[1].split() if fitting else []


def _treats_b_as_a_weight(fit: Fit, case: Case) -> bool:
    """Whether b equals the weight of an added column of ones, as a penalised b does at every step."""
    w, b = fit(np.column_stack([case.X, np.ones(len(case.y))]), case.y, case.C)
    return bool(abs(w[-1] - b) <= 0.1 * abs(b))


def _ignores_repetition(fit: Fit, case: Case) -> bool:
    """Whether repeating every row leaves w about the same, as with a mean loss and unlike a sum."""
    X, y = case.X[:40], case.y[:40]
    once = fit(X, y, case.C)[0]
    twice = fit(np.tile(X, (2, 1)), np.tile(y, 2), case.C)[0]
    return bool(np.linalg.norm(twice) <= 1.25 * np.linalg.norm(once))


def confirmed(mistakes: list[str], fit: Fit, cases: list[Case]) -> list[str]:
    """Return the mistakes that a direct test confirms. Stopping early can look like a mean or a penalised b."""
    by_kind = {case.kind: case for case in cases}
    if "mean-instead-of-sum" in mistakes and not _ignores_repetition(fit, by_kind["ordinary"]):
        return []  # it has hardly moved, and then b is like a weight whether penalised or not
    if "bias-penalised" in mistakes and not _treats_b_as_a_weight(fit, by_kind["imbalanced"]):
        return [mistake for mistake in mistakes if mistake != "bias-penalised"]
    return mistakes
