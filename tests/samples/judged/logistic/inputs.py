import numpy as np


def inputs(rng):
    for lam in (0.01, 0.1, 0.3, 1.0):
        X = rng.normal(size=(120, 6))
        chances = 1 / (1 + np.exp(-X @ rng.normal(size=6) - 1.5))
        yield X, 1.0 * (rng.random(120) < chances), lam
