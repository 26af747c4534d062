import numpy as np


def draw(rng, rows, columns):
    """Return data far from the origin, in columns of unequal spread, so that a wrong b or a rescaled X shows."""
    means = rng.choice([-1, 1], columns) * rng.uniform(1, 1.5, columns) / np.sqrt(columns)
    X = rng.normal(means, np.geomspace(1.6, 0.6, columns), size=(rows, columns))
    w = rng.choice([-1, 1], columns) * rng.uniform(1, 2, columns)
    y = X @ w + rng.normal(size=rows)
    return X.round(1), (y - y.mean() + rng.choice([-1, 1]) * rng.uniform(4, 7)).round(1)


def inputs(rng):
    yield *draw(rng, 4, 1), 1.0
    yield *draw(rng, 6, 2), 0.5
    yield *draw(rng, 120, 6), 0.01
    yield *draw(rng, 80, 3), 1.0
    yield *draw(rng, 60, 10), 10.0
    yield *draw(rng, 15, 20), 0.5

    X, y = draw(rng, 50, 4)
    yield np.insert(X, 2, 1.0, axis=1), y, 0.3
    X, y = draw(rng, 70, 4)
    yield np.column_stack([X, X[:, 1]]), y, 0.1
