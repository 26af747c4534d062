def best_split(X, y):
    splits = [(column, value) for column in range(X.shape[1]) for value in np.unique(X[:, column])[1:]]
    return min(splits, key=lambda split: cost(X, y, *split))


def cost(X, y, column, threshold):
    return impurity(y, X[:, column] < threshold)
