def cost(X, y, lam, w, b):
    return np.mean((X @ w + b - y) ** 2) + lam * w @ w
