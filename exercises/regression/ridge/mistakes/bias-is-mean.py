def fit_ridge(X, y, lam):
    return weights(X - X.mean(axis=0), y - y.mean(), lam), y.mean()
