import numpy as np


# %%
def signed_distance(X, w, b):
    """Return (w·x + b)/‖w‖ for each row x of X, shape (n,)."""
    raise NotImplementedError


# %%
def margin_width(w):
    """Return the distance between the planes f = −1 and f = +1."""
    raise NotImplementedError


# %%
def slacks(X, y, w, b):
    """Return max(0, 1 − y f) for each row, shape (n,)."""
    raise NotImplementedError


# %%
def primal_objective(X, y, w, b, C):
    """Return ½‖w‖² + C Σ ξ."""
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # A demo for your own computer. The grader skips it, so it may use scikit-learn.
    from sklearn.datasets import load_breast_cancer

    features, target = load_breast_cancer(return_X_y=True)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    X, y = features[::6, :2], 2.0 * target[::6] - 1
    w, b = np.array([-2.0, -0.6]), 0.5
    print("distances:", signed_distance(X[:3], w, b))
    print("width:", margin_width(w))
    print("errors:", np.sum(np.asarray(slacks(X, y, w, b)) > 1))
    print("objective:", primal_objective(X, y, w, b, 1.0))
