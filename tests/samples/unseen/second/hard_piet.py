import random
import numpy as np


def fit_hard_margin(X, y):
    n = len(y)
    dots = X.dot(X.T)
    lagr = np.zeros(n)
    for rnd in range(4000):
        errs = dots.dot(lagr * y) - y
        u = int(np.argmin(np.where((y > 0) | (lagr > 1e-10), errs, 1e18)))
        v = int(np.argmax(np.where((y < 0) | (lagr > 1e-10), errs, -1e18)))
        if errs[v] - errs[u] < 1e-3:
            break
        if random.random() < 0.5:
            u, v = v, u
        proposal = lagr[v] + y[v] * (errs[u] - errs[v]) / (dots[u, u] + dots[v, v] - 2 * dots[u, v])
        if y[u] != y[v]:
            proposal = max(proposal, 0, lagr[v] - lagr[u])
        else:
            proposal = max(proposal, 0)
        lagr[u] += y[u] * y[v] * (lagr[v] - proposal)
        lagr[v] = proposal
    return lagr, X.T.dot(lagr * y), -0.5 * (errs[u] + errs[v])
