import numpy as np
from cvxopt import matrix, solvers


def epsilon_loss(y, f, epsilon):
    return np.maximum(np.abs(y - f) - epsilon, 0)


def fit_svr(K, y, C, epsilon):
    n = len(y)
    P = np.block([[K, -K], [-K, K]])
    q = np.r_[epsilon - y, epsilon + y]
    G = np.r_[-np.eye(2 * n), np.eye(2 * n)]
    h = np.r_[np.zeros(2 * n), np.full(2 * n, float(C))]
    A = np.r_[np.ones(n), -np.ones(n)].reshape(1, -1)
    sol = solvers.qp(matrix(P), matrix(q), matrix(G), matrix(h), matrix(A), matrix(0.0),
                     options={"show_progress": False})
    z = np.ravel(sol["x"])
    alpha, alpha_star = z[:n], z[n:]
    beta = alpha - alpha_star
    residuo = y - K @ beta
    # vetor de suporte mais afastado dos limites da caixa
    k = np.argmin(np.abs(np.abs(beta) - C / 2))
    if 1e-3 * C < abs(beta[k]) < 0.999 * C:
        b = residuo[k]
    else:
        b = np.median(np.r_[residuo - epsilon, residuo + epsilon])
    return alpha, alpha_star, b
