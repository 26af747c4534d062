import numpy as np


# %%
def fit_hinge(X, y, C):
    """Minimise ½‖w‖² + C Σ max(0, 1 − yᵢ (w·xᵢ + b)).

    X has shape (n, d), and y holds −1 and +1. Return (w, b).
    The losses are summed, and b is not penalised.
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
        w, b = fit_hinge(X, y, C)
        objective = w @ w / 2 + C * np.maximum(0, 1 - y * (X @ w + b)).sum()
        print(f"C = {C}: objective {objective:.4f}, margin {2 / np.linalg.norm(w):.3f}")
