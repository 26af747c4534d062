def best_split(X, y):
    cuts = []
    for column in range(X.shape[1]):
        order = np.argsort(X[:, column], kind="stable")
        for size in range(1, len(y)):
            threshold = X[order[size - 1 : size + 1], column].mean()
            cuts.append((impurity(y[order], np.arange(len(y)) < size), column, threshold))
    return min(cuts)[1:]
