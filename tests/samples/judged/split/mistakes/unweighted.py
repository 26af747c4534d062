def impurity(y, left):
    return y[left].var() + y[~left].var()


def cost(X, y, column, threshold):
    return impurity(y, X[:, column] <= threshold)
