import numpy as np
from scipy.optimize import Bounds, LinearConstraint, minimize


def fit_kernel_svm(K, y, C):
    n = K.shape[0]
    # K = R R^T, so the quadratic term is a squared norm
    R = np.linalg.cholesky(K)
    Z = R * y[:, None]

    def loss_and_grad(a):
        v = Z.T @ a
        return 0.5 * v @ v - a.sum(), Z @ v - 1

    opt = minimize(loss_and_grad, np.zeros(n), jac=True, method="SLSQP",
                   bounds=Bounds(np.zeros(n), np.full(n, C)),
                   constraints=LinearConstraint(y[None, :], 0, 0), options={"maxiter": 400})
    alpha = opt.x
    knots = np.sort(y - K @ (alpha * y))
    n_pos = int((y > 0).sum())
    return alpha, 0.5 * (knots[n_pos - 1] + knots[n_pos])


def decision_function(K_new, y, alpha, b):
    return np.einsum("mn,n,n->m", K_new, alpha, y) + b
