import numpy as np


def fit_soft_margin(X, y, C, eps=1e-6):
    rng = np.random.default_rng(0)
    n = len(y)
    alpha = np.zeros(n)
    w = np.zeros(X.shape[1])
    for it in range(60000):
        i, j = rng.integers(n, size=2)
        diff = X[i] - X[j]
        eta = diff @ diff
        if eta == 0:
            continue
        if y[i] == y[j]:
            lo, hi = max(0, alpha[i] + alpha[j] - C), min(C, alpha[i] + alpha[j])
        else:
            lo, hi = max(0, alpha[j] - alpha[i]), min(C, C + alpha[j] - alpha[i])
        aj = min(hi, max(lo, alpha[j] + y[j] * (w @ diff - y[i] + y[j]) / eta))
        delta = aj - alpha[j]
        alpha[j] = aj
        alpha[i] -= y[i] * y[j] * delta
        w -= y[j] * delta * diff
        if it > n and abs(delta) < eps:
            break
    scores = X @ w
    b = min(y - scores, key=lambda t: np.maximum(0, 1 - y * (scores + t)).sum())
    return alpha, w, b
