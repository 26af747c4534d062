import numpy as np


def best_split(X, y):
    menor, escolha = np.inf, (0, 0.0)
    for j, x in enumerate(X.T):
        for t in np.percentile(x, range(10, 100, 10)):
            lados = [y[x <= t], y[x > t]]
            g = sum(2 * s.sum() * (1 - s.mean()) for s in lados if s.size) / y.size
            if g < menor:
                menor, escolha = g, (j, t)
    return escolha
