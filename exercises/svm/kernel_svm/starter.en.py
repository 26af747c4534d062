import numpy as np


# %%
def fit_kernel_svm(K, y, C):
    """Maximise Σ αᵢ − ½ ΣΣ αᵢ αⱼ yᵢ yⱼ Kᵢⱼ, with 0 ≤ α ≤ C and Σ αᵢ yᵢ = 0.

    K has shape (n, n) and may be singular; y holds −1 and +1. Return (alpha, b).
    alpha has one entry for each row and is not multiplied by y.
    b must be valid even when every α is 0 or C.
    """
    raise NotImplementedError


# %%
def decision_function(K_new, y, alpha, b):
    """Return the m scores Σ αᵢ yᵢ k(xᵢ, x) + b, for K_new of shape (m, n)."""
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # A demo for your own computer. The grader skips it, so it may use scikit-learn.
    from sklearn.datasets import load_breast_cancer

    features, target = load_breast_cancer(return_X_y=True)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    X, y = features[::6, :2], 2.0 * target[::6] - 1
    K = np.exp(-0.5 * ((X[:, None] - X) ** 2).sum(axis=2))
    for C in (0.01, 1.0, 10.0):
        alpha, b = fit_kernel_svm(K, y, C)
        f = decision_function(K, y, alpha, b)
        half_norm = (alpha * y) @ (f - b) / 2
        primal, dual = half_norm + C * np.maximum(0, 1 - y * f).sum(), alpha.sum() - half_norm
        print(f"C = {C}: primal {primal:.4f}, dual {dual:.4f} (equal at the optimum)")
