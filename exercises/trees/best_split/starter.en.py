import numpy as np


# %%
def best_split(X, y):
    """Return the (column, threshold) of least Gini impurity, weighted by the sides' sizes.

    X has shape (n, d), and y holds 0 and 1.
    Rows with X[:, column] <= threshold go left.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # A demo for your own computer. The grader skips it, so it may use scikit-learn.
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer()
    X, y = data.data[::6], 1.0 * data.target[::6]
    column, threshold = best_split(X, y)
    left = X[:, column] <= threshold
    print(f"{data.feature_names[column]} <= {threshold:.4g}")
    print(f"Benign: {y[left].mean():.0%} on the left, {y[~left].mean():.0%} on the right")
