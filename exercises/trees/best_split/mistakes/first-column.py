def best_split(X, y):
    return 0, min(thresholds(X[:, 0]), key=lambda threshold: impurity(y, X[:, 0] <= threshold), default=X[0, 0])
