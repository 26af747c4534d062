import numpy as np


def violadores(alpha, y, grad, C):
    pode_subir = [k for k in range(len(y)) if (alpha[k] < C - 1e-9 if y[k] > 0 else alpha[k] > 1e-9)]
    pode_descer = [k for k in range(len(y)) if (alpha[k] > 1e-9 if y[k] > 0 else alpha[k] < C - 1e-9)]
    return max(pode_subir, key=grad.__getitem__), min(pode_descer, key=grad.__getitem__)


def fit_soft_margin(X, y, C):
    alpha = np.array([0] * len(y))
    for repeticao in range(3000):
        w = np.dot(alpha * y, X)
        grad = y - np.dot(X, w)
        p, q = violadores(alpha, y, grad, C)
        if grad[p] - grad[q] <= 0.002:
            break
        lam = (grad[p] - grad[q]) / max(np.sum(np.square(X[p] - X[q])), 1e-9)
        lam = min(lam, C - alpha[p] if y[p] > 0 else alpha[p], alpha[q] if y[q] > 0 else C - alpha[q])
        alpha[p] = alpha[p] + lam * y[p]
        alpha[q] = alpha[q] - lam * y[q]
    return alpha, w, (grad[p] + grad[q]) / 2
