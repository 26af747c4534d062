import numpy as np


def objective(X, y, C, w, b):
    return w.dot(w) / 2 + C * np.clip(1 - y * (X.dot(w) + b), 0, None).sum()


def fit_hinge(X, y, C, lr=0.1, momentum=0.9, epochs=5000):
    w = np.zeros(X.shape[1])
    b = 0.0
    vw, vb = np.zeros_like(w), 0.0
    best = (np.inf, w, b)
    for epoch in range(epochs):
        pull = np.where(y * (X.dot(w) + b) < 1, y, 0.0)
        vw = momentum * vw - lr * (w - C * pull.dot(X))
        vb = momentum * vb + lr * C * pull.sum()
        w += vw
        b += vb
        J = objective(X, y, C, w, b)
        if J < best[0]:
            best = (J, w, b)
    return best[1], best[2]
