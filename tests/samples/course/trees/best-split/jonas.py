import numpy as np


def best_split(X, y):
    n = len(y)
    S = np.sort(X, axis=0)
    k = np.arange(1, n)
    p = np.cumsum(y)[:-1] / k
    q = (y.sum() - np.cumsum(y)[:-1]) / (n - k)
    g = 2 * (k * p * (1 - p) + (n - k) * q * (1 - q)) / n
    table = np.where(S[1:] > S[:-1], g[:, None], np.inf)
    i, j = np.unravel_index(table.argmin(), table.shape)
    return int(j), float(S[i : i + 2, j].mean())
