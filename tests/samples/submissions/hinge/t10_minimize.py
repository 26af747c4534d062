import numpy as np
from scipy.optimize import minimize


def fit_hinge(X, y, C):
    def objective(p):
        loss = np.maximum(0, 1 - y * (X @ p[1:] + p[0]))
        return 0.5 * p[1:] @ p[1:] + C * np.sum(loss**2)

    p = minimize(objective, np.zeros(X.shape[1] + 1)).x
    return p[1:], p[0]
