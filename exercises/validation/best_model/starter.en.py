import numpy as np


# %%
def best_model(X, y):
    """Choose a model by cross-validation, and train it on X and y.

    X has shape (n, d), and y holds 0 and 1. Return (model, estimate).
    model.predict(X_new) gives labels, and estimate is the accuracy that you expect of them.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # A demo for your own computer. The grader skips it, and uses other tables.
    from sklearn.datasets import make_moons

    X, y = make_moons(1300, noise=0.25, random_state=0)
    X = X * [1000, 0.01]
    model, estimate = best_model(X[:300], 1.0 * y[:300])
    accuracy = np.mean(model.predict(X[300:]) == y[300:])
    print(f"estimate {estimate:.3f}, accuracy on new rows {accuracy:.3f}")
