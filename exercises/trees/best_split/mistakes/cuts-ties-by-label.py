def cuts(values, y):
    """Yield each cut's impurity and the values on either side, with the rows in the order of sorted(zip(values, y))."""
    order = np.lexsort((y, values))
    for size in range(1, len(y)):
        yield impurity(y[order], np.arange(len(y)) < size), values[order[size - 1]], values[order[size]]


def best_split(X, y):
    return min((gini, column, low) for column, values in enumerate(X.T) for gini, low, _ in cuts(values, y))[1:]


def cost(X, y, column, threshold):
    return min(gini for gini, low, high in cuts(X[:, column], y) if threshold in (low, (low + high) / 2))
