def fit_ridge(X, y, lam):
    return weights(X, y, lam), 0.0
