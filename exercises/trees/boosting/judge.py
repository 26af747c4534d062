# The helpers have the names of the solution's, so that a wrong solution changes both at once.


def initial_score(y):
    return np.log(y.mean() / (1 - y.mean()))


def residuals(y, F):
    return y - 1 / (1 + np.exp(-F))


def goes_left(values, threshold):
    return values <= threshold


def squared_error(r, left):
    return sum(len(side) * side.var() for side in (r[left], r[~left]) if len(side))


def leaf_value(y, F):
    p = 1 / (1 + np.exp(-F))
    return np.sum(y - p) / np.sum(p * (1 - p))


def leaves_of(y, F, left, rate):
    return leaf_value(y[left], F[left]), leaf_value(y[~left], F[~left])


def next_scores(y, F, values, rate):
    return F + rate * values


def cost(X, r, column, threshold):
    return squared_error(r, goes_left(X[:, column], threshold)) if column in range(X.shape[1]) else np.inf


def replay(X, y, rate, stumps):
    """Yield, for each stump, the scores that the earlier ones give, its split and its leaves."""
    F = np.full(len(y), initial_score(y))
    for column, threshold, *leaves in stumps:
        left = goes_left(X[:, int(column)], threshold)
        yield F, left, leaves
        F = next_scores(y, F, np.where(left, *leaves), rate)


def splits(X, y, rate, stumps):
    candidates = [goes_left(values, value) for values in X.T for value in np.unique(values)]
    for F, left, _ in replay(X, y, rate, stumps):
        r = residuals(y, F)
        least = min(squared_error(r, other) for other in candidates)
        if not squared_error(r, left) <= 1.0001 * least + 1e-9:
            return False
    return True


def leaves(X, y, rate, stumps):
    return all(
        np.allclose(values, leaves_of(y, F, left, rate), rtol=1e-3, atol=1e-3)
        for F, left, values in replay(X, y, rate, stumps)
    )
