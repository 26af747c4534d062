import numpy as np
from scipy.special import expit


def gradients(X, y, W1, b1, w2, b2):
    H = np.tanh(X @ W1 + b1)
    dz = (expit(H @ w2 + b2) - y) / len(X)
    # camada de saída
    dw2, db2 = dz @ H, np.mean(dz)
    # camada escondida
    dA = dz[:, None] * w2 * (1 - H * H)
    return X.T @ dA, np.mean(dA, axis=0), dw2, db2
