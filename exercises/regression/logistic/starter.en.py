import numpy as np


# %%
def fit_logistic(X, y, lam):
    """Minimise the mean cross-entropy of σ(X w + b), plus (lam / 2) ‖w‖².

    X has shape (n, d), and y holds 0 and 1. Return (w, b).
    b is not penalised.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # A demo for your own computer. The grader skips it, so it may use scikit-learn.
    from sklearn.datasets import load_breast_cancer

    X, y = load_breast_cancer(return_X_y=True)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    for lam in (0.01, 0.1, 1.0):
        w, b = fit_logistic(X, 1.0 * y, lam)
        z = X @ w + b
        objective = np.mean(np.logaddexp(0, z) - y * z) + lam / 2 * w @ w
        print(f"lam = {lam}: objective {objective:.4f}, accuracy {np.mean((z > 0) == y):.3f}")
