def impurity(y, left):
    return sum(len(side) * 2 * side.var() for side in (y[left], y[~left]) if len(side)) / len(y)


def cost(X, y, column, threshold):
    return impurity(y, X[:, column] <= threshold) if column in range(X.shape[1]) else np.inf
