import numpy as np


# %%
def fit_hard_margin(X, y):
    """Maximise Σ αᵢ − ½ ΣΣ αᵢ αⱼ yᵢ yⱼ xᵢ·xⱼ, with α ≥ 0 and Σ αᵢ yᵢ = 0.

    X has shape (n, d), and y holds −1 and +1. Return (alpha, w, b).
    alpha has one entry for each row and is not multiplied by y.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # A demo for your own computer. The grader skips it, so it may use scikit-learn.
    from sklearn.datasets import load_breast_cancer

    features, target = load_breast_cancer(return_X_y=True)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    X, y = features[::6, :2], 2.0 * target[::6] - 1
    separable = y * (0.2 - X[:, 0] - 0.3 * X[:, 1]) > 0.2
    X, y = X[separable], y[separable]
    alpha, w, b = fit_hard_margin(X, y)
    print("support vectors:", np.sum(alpha > 1e-6))
    print("least y·f, which should be 1:", np.min(y * (X @ w + b)))
