import numpy as np


def fit_hinge(X, y, C):
    # Pegasos, Shalev-Shwartz et al.
    n, d = X.shape
    lam = 1.0 / (n * C)
    rng = np.random.RandomState(0)
    w, b = np.zeros(d), 0.0
    w_sum, b_sum, count = np.zeros(d), 0.0, 0
    T = 60000
    order = np.concatenate([rng.permutation(n) for _ in range(T // n)])
    for t, i in enumerate(order, start=1):
        eta = 2.0 / (lam * (t + 10 * n))
        if y[i] * (X[i].dot(w) + b) < 1:
            w = (1 - eta * lam) * w + eta * y[i] * X[i]
            b += eta * y[i]
        if t > T // 2:
            w_sum += w
            b_sum += b
            count += 1
    return w_sum / count, b_sum / count
