def fit_ridge(X, y, lam):
    theta = weights(np.column_stack([X, np.ones(len(X))]), y, lam)
    return theta[:-1], theta[-1]
