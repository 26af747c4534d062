from dataclasses import dataclass

import numpy as np


@dataclass
class State:
    alpha: np.ndarray
    w: np.ndarray


def room(alpha, y, C):
    up = np.where(y > 0, C - alpha, alpha)
    return up, C - up


def improve(state, X, y, C):
    residual = y - X @ state.w
    up, down = room(state.alpha, y, C)
    i = np.flatnonzero(up > 1e-10)[residual[up > 1e-10].argmax()]
    j = np.flatnonzero(down > 1e-10)[residual[down > 1e-10].argmin()]
    violation = residual[i] - residual[j]
    if violation > 1e-3:
        size = min(up[i], down[j], violation / (np.sum((X[i] - X[j]) ** 2) + 1e-12))
        d_i, d_j = size * y[i], -size * y[j]
        state.alpha[i] += d_i
        state.alpha[j] += d_j
        state.w += d_j * y[j] * X[j]
    return violation, 0.5 * (residual[i] + residual[j])


def fit_soft_margin(X, y, C):
    state = State(np.zeros(len(X)), np.zeros(X.shape[1]))
    for _ in range(6000):
        violation, b = improve(state, X, y, C)
        if violation <= 1e-3:
            break
    return state.alpha, X.T @ (state.alpha * y), b
