def fit_ridge(X, y, lam):
    w = weights(X, y, lam)
    return w, np.mean(y - X @ w)
