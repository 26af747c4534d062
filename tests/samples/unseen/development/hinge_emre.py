import numpy as np


def cost(w, b, X, y, C):
    return 0.5 * np.dot(w, w) + C * np.sum(np.maximum(0, 1 - y * (np.dot(X, w) + b)))


def fit_hinge(X, y, C):
    w = np.zeros(X.shape[1])
    b = 0
    history = [cost(w, b, X, y, C)]
    for k in range(12000):
        lr = 3 / (k + 30)
        pull = C * y * (y * (np.dot(X, w) + b) < 1)
        w = w - lr * (w - np.dot(pull, X))
        b = b + lr * pull.sum()
        history.append(cost(w, b, X, y, C))
        if history[-2] - history[-1] < 1e-6:
            break
    return w, b
