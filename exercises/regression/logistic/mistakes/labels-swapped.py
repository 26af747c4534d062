def fit_logistic(X, y, lam):
    theta = newton(np.column_stack([X, np.ones(len(X))]), 1 - y, penalties_for(X, lam))
    return theta[:-1], theta[-1]
