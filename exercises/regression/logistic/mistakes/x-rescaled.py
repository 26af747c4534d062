def fit_logistic(X, y, lam):
    X = (X - X.mean(axis=0)) / np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
    theta = newton(np.column_stack([X, np.ones(len(X))]), y, penalties_for(X, lam))
    return theta[:-1], theta[-1]
