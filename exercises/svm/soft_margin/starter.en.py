import numpy as np


# %%
def fit_soft_margin(X, y, C):
    """Maximise Σ αᵢ − ½ ΣΣ αᵢ αⱼ yᵢ yⱼ xᵢ·xⱼ, with 0 ≤ α ≤ C and Σ αᵢ yᵢ = 0.

    X has shape (n, d), and y holds −1 and +1. Return (alpha, w, b).
    alpha has one entry for each row and is not multiplied by y.
    b must be valid even when every α is 0 or C.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # A demo for your own computer. The grader skips it, so it may use scikit-learn.
    from sklearn.datasets import load_breast_cancer

    features, target = load_breast_cancer(return_X_y=True)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    X, y = features[::6, :2], 2.0 * target[::6] - 1
    for C in (0.01, 0.1, 1.0):
        alpha, w, b = fit_soft_margin(X, y, C)
        primal = w @ w / 2 + C * np.maximum(0, 1 - y * (X @ w + b)).sum()
        dual = alpha.sum() - w @ w / 2
        print(f"C = {C}: primal {primal:.4f}, dual {dual:.4f} (equal at the optimum)")
