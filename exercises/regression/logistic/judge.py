def cost(X, y, lam, w, b):
    z = X @ w + b
    return np.mean(np.logaddexp(0, z) - y * z) + lam / 2 * w @ w
