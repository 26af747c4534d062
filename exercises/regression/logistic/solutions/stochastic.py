import numpy as np


def fit_logistic(X, y, lam):
    rng = np.random.default_rng(0)
    w, b = np.zeros(X.shape[1]), 0.0
    for epoch in range(300):
        step = 0.5 / (1 + epoch / 30)
        for batch in np.array_split(rng.permutation(len(y)), len(y) // 16 + 1):
            errors = 1 / (1 + np.exp(-(X[batch] @ w + b))) - y[batch]
            w -= step * (X[batch].T @ errors / len(batch) + lam * w)
            b -= step * errors.mean()
    return w, b
