def forward(X, W1, b1, w2, b2):
    return X @ W1 + b1, 1 / (1 + np.exp(-np.tanh(X @ W1 + b1) @ w2))
