"""scikit-learn is the independent oracle."""

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn import datasets, preprocessing
from sklearn.calibration import _sigmoid_calibration
from sklearn.metrics import pairwise
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, cross_val_predict
from sklearn.svm import SVC, SVR

import reference_impl as reference
from reference_impl.platt import negative_log_likelihood, sigmoid_targets

X, y = reference.load_data()
WORST_RADIUS = X[:, 20]
SEEDS = range(12)


def random_problem(seed):
    """Rows (some of them twice), a kernel matrix that is often singular, and C."""
    rng = np.random.default_rng(seed)
    rows, columns = rng.choice(len(y), rng.integers(40, 120)), rng.choice([2, 10, 30])
    Z = X[rows, :columns]
    kernels = [Z @ Z.T, reference.rbf_kernel(Z, Z, 1 / columns), reference.polynomial_kernel(Z, Z, 2, 1 / columns, 1)]
    return rows, kernels[seed % 3], 10 ** rng.uniform(-2, 1)


def spread(model, length):
    coefficients = np.zeros(length)
    coefficients[model.support_] = model.dual_coef_[0]
    return coefficients


def test_the_data_are_scikit_learns_standardised():
    features, target = datasets.load_breast_cancer(return_X_y=True)
    np.testing.assert_allclose(X, preprocessing.scale(features), atol=1e-12)
    np.testing.assert_array_equal(y, 2 * target - 1)


def test_kernels():
    A, B = X[:7], X[7:12]
    np.testing.assert_allclose(reference.linear_kernel(A, B, 2), pairwise.linear_kernel(A, B) + 2)
    np.testing.assert_allclose(reference.rbf_kernel(A, B, 0.03), pairwise.rbf_kernel(A, B, gamma=0.03))
    np.testing.assert_allclose(
        reference.polynomial_kernel(A, B, 3, 0.1, 2), pairwise.polynomial_kernel(A, B, degree=3, gamma=0.1, coef0=2)
    )
    features = reference.rbf_features(A[:, 0], 40)
    np.testing.assert_allclose(features @ features.T, pairwise.rbf_kernel(A[:, :1], gamma=0.5))


def test_mercers_condition():
    assert reference.is_mercer(X[:50, :2] @ X[:50, :2].T)
    assert not reference.is_mercer(np.array([[1.0, 2], [2, 1]]))
    assert not reference.is_mercer(np.array([[2.0, 1], [0, 2]]))


def test_geometry_and_losses_on_a_worked_example():
    points, labels, w, b = np.array([[1.0, 1], [0, 0], [0.5, 0]]), np.array([1.0, 1, -1]), np.array([3.0, 4]), -2
    np.testing.assert_allclose(reference.signed_distance(points, w, b), [1, -0.4, -0.1])
    np.testing.assert_allclose(reference.slacks(points, labels, w, b), [0, 3, 0.5])
    assert (reference.margin_width(w), reference.primal_objective(points, labels, w, b, C=2)) == (0.4, 19.5)
    np.testing.assert_allclose(reference.epsilon_loss(labels, np.array([1.1, 0, 1]), 0.25), [0, 0.75, 1.75])
    np.testing.assert_allclose(reference.logistic_loss(labels, np.array([0, 1e4, 1e4])), [np.log(2), 0, 1e4])


@pytest.mark.parametrize("seed", SEEDS)
def test_the_classifier_is_optimal_and_meets_the_kkt_conditions(seed):
    rows, K, C = random_problem(seed)
    labels = y[rows]
    alpha, b = reference.fit_kernel_svm(K, labels, C)

    def objective(u):
        return labels @ u - u @ K @ u / 2

    oracle = spread(SVC(kernel="precomputed", C=C, tol=1e-9).fit(K, labels), len(rows))
    assert objective(alpha * labels) == pytest.approx(objective(oracle), rel=1e-6)
    margins = labels * reference.decision_function(K, labels, alpha, b)
    assert alpha.min() >= 0 and alpha.max() <= C and alpha @ labels == pytest.approx(0, abs=1e-9)
    assert (margins[alpha < C] >= 1 - 1e-5).all() and (margins[alpha > 0] <= 1 + 1e-5).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_regression_is_optimal_and_meets_the_kkt_conditions(seed):
    rows, K, C = random_problem(seed)
    target, epsilon, C = X[rows, 27], (0, 0.1, 0.25, 0.5)[seed % 4], min(C, 1)
    alpha, alpha_star, b = reference.fit_svr(K, target, C, epsilon)

    def objective(beta):
        return target @ beta - epsilon * np.abs(beta).sum() - beta @ K @ beta / 2

    oracle = spread(SVR(kernel="precomputed", C=C, epsilon=epsilon, tol=1e-9).fit(K, target), len(rows))
    assert objective(alpha - alpha_star) == pytest.approx(objective(oracle), rel=1e-6)
    assert (alpha - alpha_star).sum() == pytest.approx(0, abs=1e-9)
    above = target - K @ (alpha - alpha_star) - b
    for multipliers, outside in ((alpha, above - epsilon), (alpha_star, -above - epsilon)):
        assert multipliers.min() >= 0 and multipliers.max() <= C
        assert (outside[multipliers < C] <= 1e-5).all() and (outside[multipliers > 0] >= -1e-5).all()


def test_the_primal_minimum_and_the_hard_margin():
    Z, labels = X[:100, :10], y[:100]
    oracle = SVC(kernel="linear", C=0.5, tol=1e-9).fit(Z, labels)
    best = reference.primal_objective(Z, labels, oracle.coef_[0], oracle.intercept_[0], 0.5)
    found = reference.primal_objective(Z, labels, *reference.fit_hinge(Z, labels, 0.5, tol=1e-8), 0.5)
    assert found == pytest.approx(best, rel=1e-6)

    clear = labels * oracle.decision_function(Z) > 0.5
    _, w, b = reference.fit_hard_margin(Z[clear], labels[clear], tol=1e-8)
    hard = SVC(kernel="linear", C=1e9, tol=1e-9).fit(Z[clear], labels[clear]).coef_[0]
    assert w @ w == pytest.approx(hard @ hard, rel=1e-5)  # libsvm keeps its kernel in single precision
    assert (labels[clear] * (Z[clear] @ w + b)).min() == pytest.approx(1)


def test_problems_without_a_solution_are_refused(monkeypatch):
    monkeypatch.setattr("reference_impl.smo.MAX_STEPS", 1000)
    with pytest.raises(ValueError, match="separated"):
        reference.fit_hard_margin(X[:100, :2], y[:100])
    with pytest.raises(ValueError, match="both classes"):
        reference.fit_soft_margin(X[:5], np.ones(5), 1)


def test_platt_calibration_on_out_of_fold_scores():
    def fit(rows, labels):
        w, b = reference.fit_hinge(rows, labels, 1)
        return lambda new: new @ w + b

    Z, folds = X[:, :2], np.arange(len(y)) % 5
    scores = reference.out_of_fold_scores(Z, y, folds, fit)
    oracle = cross_val_predict(
        SVC(kernel="linear", tol=1e-9), Z, y, cv=PredefinedSplit(folds), method="decision_function"
    )
    np.testing.assert_allclose(scores, oracle, atol=1e-3)

    def loss(A, B, smooth):
        return negative_log_likelihood(scores, sigmoid_targets(y, smooth), A, B)

    assert loss(*reference.fit_sigmoid(scores, y), True) == pytest.approx(
        loss(*_sigmoid_calibration(scores, y), True), rel=1e-6
    )
    plain = minimize(lambda theta: loss(*theta, False), [0, 0]).fun
    assert loss(*reference.fit_sigmoid(scores, y, smooth=False), False) == pytest.approx(plain, rel=1e-6)
    np.testing.assert_allclose(reference.probability(np.array([-1e4, 0, 1e4]), -1, 0), [0, 0.5, 1])


@pytest.mark.parametrize(
    ("C", "width", "support_vectors"),
    [(0.01, 1.9931, 293), (0.1, 1.1318, 189), (1, 0.8535, 157), (10, 0.8220, 152), (100, 0.8112, 152)],
)
def test_the_lectures_table_of_C(C, width, support_vectors):
    alpha, w, _ = reference.fit_soft_margin(X[:, :2], y, C)
    assert (round(reference.margin_width(w), 4), (alpha > 0).sum()) == (width, support_vectors)


@pytest.mark.parametrize(
    ("gamma", "training", "five_fold"),
    [(0.1, 0.9016, 0.8963), (1, 0.9086, 0.8963), (10, 0.9104, 0.8840), (100, 0.9613, 0.7750)],
)
def test_the_lectures_table_of_gamma(gamma, training, five_fold):
    K = reference.rbf_kernel(X[:, :2], X[:, :2], gamma)

    def accuracy(train, test):
        alpha, b = reference.fit_kernel_svm(K[np.ix_(train, train)], y[train], 1)
        return (np.sign(reference.decision_function(K[np.ix_(test, train)], y[train], alpha, b)) == y[test]).mean()

    everyone = np.arange(len(y))
    assert round(accuracy(everyone, everyone), 4) == training
    assert round(np.mean([accuracy(*split) for split in StratifiedKFold(5).split(X, y)]), 4) == five_fold


@pytest.mark.parametrize(("epsilon", "support_vectors"), [(0, 569), (0.05, 415), (0.1, 293), (0.25, 123), (0.5, 52)])
def test_the_lectures_table_of_epsilon(epsilon, support_vectors):
    alpha, alpha_star, _ = reference.fit_svr(reference.rbf_kernel(X[:, :10], X[:, :10], 0.1), WORST_RADIUS, 1, epsilon)
    assert (alpha + alpha_star > 0).sum() == support_vectors
