"""Each function below computes whether the statement of that lesson and number, in its first wording, is true.

Trees 2.2 is a definition and networks 2.1 is about running time, so neither has anything to compute.
"""

import runpy

import numpy as np
import pytest
from scipy.optimize import linprog, minimize, minimize_scalar
from scipy.special import expit, logit

from grading.lessons import load_lesson
from grading.questions.block import Block
from tests.support.folders import ROOT

KEYS = {
    f"{name}_{statement.id.replace('.', '_')}": statement.key
    for name in ("regression", "trees", "networks")
    for pause in load_lesson(ROOT / "exercises" / name).pauses
    for statement in pause.find(Block).statements
}


def defined(file, name):
    return runpy.run_path(ROOT / "exercises" / file, {"np": np})[name]


fit_ridge = defined("regression/ridge/solution.py", "fit_ridge")
logistic_cost = defined("regression/logistic/judge.py", "cost")
best_split = defined("trees/best_split/solution.py", "best_split")
impurity = defined("trees/best_split/solution.py", "impurity")
residuals = defined("trees/boosting/solution.py", "residuals")
gradients = defined("networks/backprop/solution.py", "gradients")
network_loss = defined("networks/backprop/judge.py", "loss")

rng = np.random.default_rng(0)
X = rng.normal(1, 1, size=(40, 4))
target = X @ [2, -1, 0, 1] + 5 + rng.normal(size=40)
y = 1.0 * (target > np.median(target))
NETWORK = W1, b1, w2, b2 = rng.normal(size=(4, 3)), rng.normal(size=3), rng.normal(size=3), 0.3
CORNERS, XOR = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0.0, 1, 1, 0])


def ridge_predictions(X, lam):
    w, b = fit_ridge(X, target, lam)
    return X @ w + b


def is_affine(values):
    """Whether these values, one for each row of X, are a linear function of the row plus a constant."""
    A = np.column_stack([X, np.ones(len(X))])
    return np.allclose(A @ np.linalg.lstsq(A, values)[0], values)


def gini(left, right):
    """Of a split whose sides have these counts of the two classes."""
    return impurity(np.repeat([0.0, 1, 0, 1], [*left, *right]), np.repeat([True, False], [sum(left), sum(right)]))


def regression_1_1():
    errors = [np.mean((ridge_predictions(X, lam) - target) ** 2) for lam in (0.01, 0.1, 1, 10)]
    return any(np.diff(errors) < 0)


def regression_1_2():
    return np.allclose(ridge_predictions(X, 1e9), target.mean())


def regression_1_3():
    return np.allclose(ridge_predictions(X, 1), ridge_predictions(X * [100, 1, 1, 1], 1))


def regression_1_4():
    A = np.column_stack([X[:2], np.ones(2)])
    return np.linalg.eigvalsh(A.T @ A / 2 + np.diag([0.1] * 4 + [0])).min() > 1e-6


def regression_2_1():
    before, after = expit(X[:, 0]), expit(X[:, 0] + np.log(2))
    return np.allclose(after / (1 - after), 2 * before / (1 - before))


def regression_2_2():
    return not is_affine(logit(expit(X @ W1[:, 0] + b2)))


def regression_2_3():
    right, righter = (logistic_cost(X[:1], 1, 0, np.zeros(4), logit(p)) for p in (0.7, 0.71))
    return np.isclose(right, righter)


def regression_2_4():
    ends = [minimize(lambda t: logistic_cost(X, y, 0.1, t[:4], t[4]), start).x for start in 5 * X[:5].T]
    return not np.allclose(ends, ends[0], atol=1e-2)


def trees_1_1():
    def left(X):
        column, threshold = best_split(X, y)
        return X[:, column] <= threshold

    return any(left(np.exp(X)) != left(X))


def trees_1_2():
    first, second = gini((4, 1), (1, 4)), gini((1, 0), (4, 5))
    assert (first, second) == pytest.approx((0.32, 0.44), abs=0.005)
    return first < second


def trees_1_3():
    assert all(impurity(XOR, values <= 0) == 0.5 for values in CORNERS.T)
    return all(impurity(XOR[side], CORNERS[side, 1] <= 0) == 0.5 for side in ([0, 1], [2, 3]))


def trees_1_4():
    before, after = gini((8, 2), (0, 0)), gini((5, 0), (3, 2))
    assert (before, after) == pytest.approx((0.32, 0.24))
    return after < before


def trees_2_1():
    return np.isclose(minimize_scalar(lambda F: np.logaddexp(0, F) - 0.8 * F).x, np.log(4))


def trees_2_3():
    """Look for any weights on the four possible leaves that give every corner a score of the right sign."""
    leaves = np.column_stack([CORNERS, 1 - CORNERS])
    return linprog(np.zeros(4), (1 - 2 * XOR)[:, None] * leaves, -np.ones(4), bounds=(None, None)).success


def trees_2_4():
    return abs(residuals(0, logit(0.9))) > abs(residuals(1, logit(0.4)))


def networks_1_1():
    assert not is_affine(np.tanh(X @ W1 + b1) @ w2)
    return is_affine((X @ W1 + b1) @ w2)


def networks_1_2():
    def loss(scale):
        return network_loss(X, labels, scale * W1, scale * b1, scale * w2, b2)

    labels = expit(np.tanh(X @ W1 + b1) @ w2 + b2).round()
    assert np.isclose(loss(1), loss(-1))
    return loss(0) <= loss(1)


def networks_1_3():
    count = sum(map(np.size, gradients(X, y, *NETWORK)))
    assert count == 19
    return count == 15


def networks_1_4():
    network = np.repeat(W1[:, :1], 3, axis=1), np.full(3, 0.1), np.full(3, 0.5), b2
    for _ in range(50):
        network = [part - 0.1 * slope for part, slope in zip(network, gradients(X, y, *network), strict=True)]
    return np.allclose(network[0], network[0][:, :1])


def networks_2_2():
    dW1, _, dw2, _ = gradients(X, y, W1, b1, w2 * [0, 1, 1], b2)
    assert dw2[0] != 0
    return not dW1[:, 0].any()


def networks_2_3():
    return all(map(np.allclose, gradients(X, y, *NETWORK), gradients(np.vstack([X, X]), np.append(y, y), *NETWORK)))


def networks_2_4():
    *_, slope = gradients(X[:1], np.ones(1), W1, b1, 0 * w2, logit(0.001))
    assert slope == pytest.approx(-0.999)
    return abs(slope) < 0.1


@pytest.mark.parametrize("statement", sorted(KEYS.keys() - {"trees_2_2", "networks_2_1"}))
def test_the_key_is_what_computing_gives(statement):
    assert globals()[statement]() == KEYS[statement]
