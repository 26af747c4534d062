def fit_ridge(X, y, lam):
    spread = np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
    w = weights((X - X.mean(axis=0)) / spread, y - y.mean(), lam) / spread
    return w, y.mean() - X.mean(axis=0) @ w
