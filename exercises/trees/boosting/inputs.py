import numpy as np


def labels(rng, rows, ones):
    return rng.permutation(1.0 * (np.arange(rows) < ones))


def table(rng, rows, columns, ones, levels):
    """Return columns of `levels` possible values, which together tell something about y."""
    X = np.column_stack([rng.permutation(np.arange(rows) % levels) for _ in range(columns)]) / 2 - 1
    signal = X.sum(axis=1) + rng.normal(0, levels / 8, rows)
    return X, 1.0 * (signal.argsort().argsort() < ones)


def initial_score_inputs(rng):
    for rows, fewest, most in ((5, 1, 2), (9, 6, 8), (20, 10, 10), (60, 2, 9), (50, 28, 45)):
        yield (labels(rng, rows, rng.integers(fewest, most + 1)),)


def fit_stump_inputs(rng):
    for rows, columns, levels in ((6, 1, 6), (8, 2, 4), (12, 2, 12), (40, 3, 40), (60, 4, 3), (30, 4, 10)):
        X, y = table(rng, rows, columns, rows // 3, levels)
        yield X, (y - rng.uniform(0.1, 0.9, rows)).round(2)
    # The residuals are in order, so a cut through the constant column would look best.
    X, _ = table(rng, 10, 1, 4, 5)
    yield np.insert(X, 0, 1.0, axis=1), np.sort(rng.uniform(-1, 1, 10).round(2))
    # Cutting off the one large residual leaves the least variances, but not the least squared error.
    r = np.array([-0.2] * 10 + [0.2] * 9 + [0.9]) + rng.uniform(-0.03, 0.03, 20).round(2)
    order = rng.permutation(20)
    yield 1.0 * order[:, None], r[order]
    for sign in (1, -1):  # the best split cuts off just the largest value, or the smallest
        values = rng.permutation(9.0 - np.arange(8))
        yield np.column_stack([np.ones(8), sign * values]), np.where(values == 9, 0.9, rng.uniform(-0.2, 0, 8).round(2))


def leaf_value_inputs(rng):
    for rows, ones in ((1, 1), (3, 1), (4, 0), (6, 6), (40, 31), (60, 5)):
        yield labels(rng, rows, ones), rng.uniform(-2, 2, rows).round(1)


def boost_inputs(rng):
    yield *table(rng, 8, 1, 3, 8), 2, 0.5
    yield *table(rng, 10, 2, 7, 4), 3, 0.3
    yield *table(rng, 60, 3, 8, 12), 5, 0.1
    yield *table(rng, 40, 2, 20, 20), 4, 0.5
    X, y = table(rng, 50, 3, 32, 4)
    yield np.insert(X, 0, 1.0, axis=1), y, 8, 0.3
