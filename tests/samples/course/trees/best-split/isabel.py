import numpy as np
from scipy.stats import entropy


def impureza(y):
    return entropy(np.bincount(y.astype(int)), base=2)


def best_split(X, y):
    ganhos = []
    raiz = impureza(y)
    for j in range(X.shape[1]):
        for t in np.unique(X[:, j])[:-1]:
            m = X[:, j] <= t
            ganhos.append((raiz - m.mean() * impureza(y[m]) - (1 - m.mean()) * impureza(y[~m]), j, t))
    _, j, t = max(ganhos)
    return j, t
