import numpy as np


def gradients(X, y, W1, b1, w2, b2):
    layer1 = np.tanh(X @ W1 + b1)
    layer2 = 1 / (1 + np.exp(-(layer1 @ w2 + b2)))
    delta2 = (y - layer2) * layer2 * (1 - layer2)
    delta1 = np.outer(delta2, w2) * (1 - layer1**2)
    n = len(y)
    return X.T @ delta1 / n, delta1.mean(0), layer1.T @ delta2 / n, delta2.mean()
