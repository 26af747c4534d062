def fit_ridge(X, y, lam):
    length = 1.0
    for _ in range(100):  # near a given length, lam ‖w‖ acts as a ridge penalty of lam / (2 length)
        w = weights(X - X.mean(axis=0), y - y.mean(), lam / (2 * length))
        length = np.linalg.norm(w) + 1e-9
    return w, y.mean() - X.mean(axis=0) @ w


def cost(X, y, lam, w, b):
    return np.mean((X @ w + b - y) ** 2) + lam * np.linalg.norm(w)
