def cost(X, y, column, threshold):
    left = X[:, column] <= threshold
    return sum(2 * len(side) * side.mean() * (1 - side.mean()) for side in (y[left], y[~left]) if len(side)) / len(y)
