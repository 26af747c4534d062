def best_split(X, y):
    splits = [(column, threshold) for column in range(X.shape[1]) for threshold in thresholds(X[:, column])]
    return min(splits, key=lambda split: cost(X, y, *split))


def cost(X, y, column, threshold):
    return impurity(y, np.sort(X[:, column]) <= threshold)
