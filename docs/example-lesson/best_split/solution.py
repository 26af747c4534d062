import numpy as np


def gini(y: np.ndarray) -> float:
    p = y.mean() if len(y) else 0.0
    return 2 * p * (1 - p)


def cost(x: np.ndarray, y: np.ndarray, t: float) -> float:
    return sum(len(side) * gini(side) for side in (y[x <= t], y[x > t])) / len(y)


def best_threshold(x: np.ndarray, y: np.ndarray) -> float:
    return min(x, key=lambda t: cost(x, y, t))
