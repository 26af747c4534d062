import numpy as np
from scipy.special import expit


def fit_logistic(X, y, lam):
    w, b = np.zeros(X.shape[1]), 0.0
    best, patience = 0, 10
    for it in range(10000):
        p = expit(X @ w + b)
        accuracy = np.mean((p > 0.5) == y)
        if accuracy > best:
            best, patience = accuracy, 10
        else:
            patience -= 1
        if patience == 0:
            break
        w -= 0.1 * (X.T @ (p - y) / len(y) + lam * w)
        b -= 0.1 * np.mean(p - y)
    return w, b
