import numpy as np
import cvxopt as cv


def epsilon_loss(y, f, epsilon):
    return np.array([max(0.0, abs(t - p) - epsilon) for t, p in zip(y, f)])


def intercept(residual, alpha, alpha_star, C, epsilon):
    tol = 1e-3 * C
    for i in range(len(residual)):
        if tol < alpha[i] < C - tol and alpha_star[i] < tol:
            return residual[i] + epsilon
        if tol < alpha_star[i] < C - tol and alpha[i] < tol:
            return residual[i] - epsilon
    edges = np.append(residual - epsilon, residual + epsilon)
    return min(edges, key=lambda b: epsilon_loss(residual, np.full(len(residual), b), epsilon).sum())


def fit_svr(K, y, C, epsilon):
    n = len(y)
    D = np.hstack([np.eye(n), -np.eye(n)])
    box = np.vstack([np.eye(2 * n), -np.eye(2 * n)])
    cv.solvers.options["show_progress"] = False
    out = cv.solvers.qp(cv.matrix(D.T @ K @ D), cv.matrix(epsilon - D.T @ y), cv.matrix(box),
                        cv.matrix([float(C)] * (2 * n) + [0.0] * (2 * n)), cv.matrix(D.sum(axis=0)[None]), cv.matrix(0.0))
    x = np.ravel(out["x"])
    alpha, alpha_star = x[:n], x[n:]
    return alpha, alpha_star, intercept(y - K @ (alpha - alpha_star), alpha, alpha_star, C, epsilon)
