import numpy as np
from scipy.special import expit


def fit_hinge(X, y, C):
    M = np.column_stack([X, np.ones(len(y))]) * y[:, None]
    R = np.diag([1.0] * X.shape[1] + [0.0])
    v = np.zeros(M.shape[1])
    for T in (1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0003):
        def J(v):
            return v @ R @ v / 2 + C * T * np.logaddexp(0, (1 - M @ v) / T).sum()

        for _ in range(30):
            s = expit((1 - M @ v) / T)
            g = R @ v - C * s @ M
            d = np.linalg.solve(R + C / T * (M.T * (s * (1 - s))) @ M + 1e-9 * np.eye(len(v)), g)
            if g @ d < 1e-12:
                break
            t = 1.0
            while J(v - t * d) > J(v) - 0.1 * t * g @ d and t > 1e-12:
                t *= 0.5
            v = v - t * d
    return v[:-1], v[-1]
