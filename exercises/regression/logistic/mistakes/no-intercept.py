def fit_logistic(X, y, lam):
    return newton(X, y, np.full(X.shape[1], lam)), 0.0
