import numpy as np


# %%
def initial_score(y):
    """Return the constant score of least deviance. y holds 0 and 1."""
    raise NotImplementedError


# %%
def fit_stump(X, r):
    """Return the (column, threshold) of least squared error, when each side predicts its mean of r.

    Rows with X[:, column] <= threshold go left.
    """
    raise NotImplementedError


# %%
def leaf_value(y, F):
    """Return one Newton step for a leaf whose rows have labels y and scores F."""
    raise NotImplementedError


# %%
def boost(X, y, rounds, rate):
    """Return a list of `rounds` stumps, each (column, threshold, left, right).

    left and right are the leaves' values, before they are multiplied by rate.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # A demo for your own computer. The grader skips it, so it may use scikit-learn.
    from sklearn.datasets import load_breast_cancer

    features, target = load_breast_cancer(return_X_y=True)
    X, y, rate = features[::6, :4], 1.0 * target[::6], 0.3
    F = np.full(len(y), initial_score(y))
    for column, threshold, left, right in boost(X, y, 8, rate):
        F += rate * np.where(X[:, column] <= threshold, left, right)
        print(f"X[:, {column}] <= {threshold:.4g}: mean loss {np.mean(np.logaddexp(0, F) - y * F):.4f}")
