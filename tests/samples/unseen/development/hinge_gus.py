import numpy as np


def fit_hinge(X, y, C):
    w = np.zeros(X.shape[1])
    b = 0.0
    velocity_w, velocity_b = np.zeros_like(w), 0.0
    best = (np.inf, w, b)
    for step in range(8000):
        margins = y * (X @ w + b)
        loss = w @ w / 2 + C * np.maximum(0, 1 - margins).sum()
        if loss < best[0]:
            best = (loss, w, b)
        wrong = margins <= 0
        lr = 0.5 / (step + 50)
        velocity_w = 0.9 * velocity_w - lr * (w - C * y[wrong] @ X[wrong])
        velocity_b = 0.9 * velocity_b + lr * C * y[wrong].sum()
        w = w + velocity_w
        b = b + velocity_b
    return best[1], best[2]
