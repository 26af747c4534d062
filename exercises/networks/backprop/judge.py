def loss(X, y, W1, b1, w2, b2):
    z = np.tanh(X @ W1 + b1) @ w2 + b2
    return np.mean(np.logaddexp(0, z) - y * z)
