import numpy as np


# %%
def gradients(X, y, W1, b1, w2, b2):
    """Return (dW1, db1, dw2, db2), for the mean cross-entropy of σ(tanh(X W1 + b1) · w2 + b2).

    X has shape (n, d), W1 (d, h), and b1 and w2 (h,). b2 is a number, and y holds 0 and 1.
    Each gradient has its parameter's shape.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # A demo for your own computer, which the grader skips: with right gradients, the network learns XOR.
    rng = np.random.default_rng(0)
    X, y = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0.0, 1, 1, 0])
    W1, b1, w2, b2 = rng.normal(size=(2, 5)), np.zeros(5), rng.normal(size=5), 0.0
    for _ in range(2000):
        dW1, db1, dw2, db2 = gradients(X, y, W1, b1, w2, b2)
        W1, b1, w2, b2 = W1 - 0.5 * dW1, b1 - 0.5 * db1, w2 - 0.5 * dw2, b2 - 0.5 * db2
    print("Probabilities:", np.round(1 / (1 + np.exp(-(np.tanh(X @ W1 + b1) @ w2 + b2))), 3))
