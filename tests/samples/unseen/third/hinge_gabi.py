import numpy as np


def fit_hinge(X, y, C):
    # método de Newton no primal
    n, d = X.shape
    Z = y[:, None] * np.hstack([X, np.ones((n, 1))])
    R = np.diag([1.0] * d + [0.0])

    def J(v):
        return 0.5 * v @ R @ v + C * np.sum(np.maximum(0, 1 - Z @ v) ** 2)

    v = np.zeros(d + 1)
    for _ in range(100):
        folga = np.maximum(0, 1 - Z @ v)
        A = Z[folga > 0]
        grad = R @ v - 2 * C * Z.T @ folga
        if np.linalg.norm(grad) < 1e-8:
            break
        hess = R + 2 * C * A.T @ A + 1e-10 * np.eye(d + 1)
        direcao = np.linalg.solve(hess, grad)
        s = 1.0
        while J(v - s * direcao) > J(v) and s > 1e-8:
            s /= 2
        v = v - s * direcao
    return v[:d], v[d]
