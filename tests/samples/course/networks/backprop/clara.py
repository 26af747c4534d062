import numpy as np


def gradients(X, y, W1, b1, w2, b2):
    # one example per column, as in the lectures
    A0, m = np.matrix(X).T, len(y)
    A1 = np.tanh(np.matrix(W1).T * A0 + np.matrix(b1).T)
    A2 = 1 / (1 + np.exp(-(np.matrix(w2) * A1 + b2)))
    dZ2 = A2 - np.matrix(y)
    dZ1 = np.multiply(np.matrix(w2).T * dZ2, 1 - np.square(A1))
    return (A0 * dZ1.T / m).A, dZ1.mean(axis=1).A1, (dZ2 * A1.T / m).A1, dZ2.mean()
