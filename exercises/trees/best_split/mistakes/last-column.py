def best_split(X, y):
    return X.shape[1] - 1, min(thresholds(X[:, -1]), key=lambda threshold: impurity(y, X[:, -1] <= threshold))
