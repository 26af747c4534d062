def weights(X, y, lam):
    n, d = X.shape
    return np.linalg.solve(X.T @ X / n + lam / 2 * np.eye(d), X.T @ y / n)
