import numpy as np


def forward(X, W1, b1, w2, b2):
    """Return the hidden units' inputs, and the probabilities."""
    A = X @ W1 + b1
    return A, 1 / (1 + np.exp(-(np.tanh(A) @ w2 + b2)))


def score_gradient(p, y):
    """Return the derivative of the loss with respect to each row's score."""
    return (p - y) / len(y)


def hidden_gradient(dz, w2, A):
    """Return the derivative of the loss with respect to each hidden unit's input, for each row."""
    return np.outer(dz, w2) * (1 - np.tanh(A) ** 2)


def bias_gradient(d):
    return d.sum(axis=0)


def gradients(X, y, W1, b1, w2, b2):
    A, p = forward(X, W1, b1, w2, b2)
    dz = score_gradient(p, y)
    dw2, db2 = np.tanh(A).T @ dz, bias_gradient(dz)
    dA = hidden_gradient(dz, w2, A)
    dW1, db1 = X.T @ dA, bias_gradient(dA)
    return dW1, db1, dw2, db2
