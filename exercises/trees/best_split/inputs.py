import numpy as np

# Each takes the sizes of the two sides, and their shares of label 1.
CRITERIA = {
    "gini": lambda sizes, p: sizes * p * (1 - p),
    "unweighted": lambda sizes, p: p * (1 - p),
    "error": lambda sizes, p: sizes * np.minimum(p, 1 - p),
    "entropy": lambda sizes, p: -sizes * np.log(p**p * (1 - p) ** (1 - p)),
}


def winners(X, y, criterion):
    """Return, for every way to split the rows in two, whether it is among the criterion's best."""
    left = np.vstack([values <= np.unique(values)[:-1, None] for values in X.T])
    sides = np.array([left, ~left])
    sizes = sides.sum(axis=2)
    costs = CRITERIA[criterion](sizes, (sides * y).sum(axis=2) / sizes).sum(axis=0)
    return costs <= costs.min(initial=np.inf) + 1e-9


def draw(rng, rows, columns, levels, share=0.5, informative=0):
    """Return columns of `levels` possible values, of which one tells something about y."""
    while True:
        X = 1.0 * rng.integers(levels, size=(rows, columns))
        signal = X[:, informative] + rng.normal(0, levels / 4, rows)
        y = 1.0 * (signal > np.quantile(signal, 1 - share))
        if np.ptp(X[:, informative]) and np.cov(X[:, informative], y)[0, 1] > 1e-9:
            return X, y


def misleading(rng, criterion, rows, columns, levels):
    """Return an instance on which the criterion chooses a wrong split, however it breaks ties."""
    while True:
        X, y = draw(rng, rows, columns, levels, share=rng.uniform(0.25, 0.75))
        if not np.any(winners(X, y, criterion) & winners(X, y, "gini")):
            return X, y


def inputs(rng):
    yield draw(rng, 5, 1, 9)
    yield draw(rng, 7, 2, 3, informative=1)
    for criterion in ("unweighted", "error", "entropy"):
        yield misleading(rng, criterion, 10, 2, 9)
        yield misleading(rng, criterion, 40, 3, 30)

    for sign in (1, -1):  # the best split cuts off just the largest value, or the smallest
        values = sign * rng.permutation(np.append(rng.integers(6, size=7), 7.0))
        yield values[:, None], 1.0 * (abs(values) == 7)
    X, y = draw(rng, 60, 4, 3, informative=2)
    yield X, y  # most neighbours in a sorted column are equal
    X, y = misleading(rng, "unweighted", 12, 2, 4)
    yield np.insert(X[y.argsort()], 0, 2.0, axis=1), np.sort(y)  # a cut through the constant column would look perfect
    X, y = draw(rng, 80, 3, 20, share=0.1, informative=1)
    yield np.column_stack([X, X[:, 1]]) / 4 - 6, y  # a rare class, negative values and a tie
    X, y = draw(rng, 120, 6, 1000, share=0.3, informative=5)
    yield np.exp(X / 60 - 12), y  # so skewed that a grid of thresholds misses
