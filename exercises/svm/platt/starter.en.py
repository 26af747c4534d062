import numpy as np


# %%
def probability(scores, A, B):
    """Return 1/(1 + exp(A f + B)) for each score f. It must stay finite when |A f + B| is 1e4."""
    raise NotImplementedError


# %%
def fit_sigmoid(scores, y):
    """Return the (A, B) of greatest likelihood. y holds −1 and +1, but targets lie between 0 and 1."""
    raise NotImplementedError


# %%
def out_of_fold_scores(X, y, folds, fit):
    """Return each row's score, in the order of the rows, from a model that never saw its fold.

    folds[i] is the fold of row i. fit(X_train, y_train) returns a function score(X_new).
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # A demo for your own computer. The grader skips it, so it may use scikit-learn.
    from sklearn.datasets import load_breast_cancer
    from sklearn.svm import SVC

    features, target = load_breast_cancer(return_X_y=True)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    X, y = features[::6, :2], 2.0 * target[::6] - 1

    def fit(X_train, y_train):
        return SVC(kernel="linear").fit(X_train, y_train).decision_function

    scores = out_of_fold_scores(X, y, np.arange(len(y)) % 5, fit)
    A, B = fit_sigmoid(scores, y)
    print(f"A = {A:.3f} (should be negative), B = {B:.3f}")
    print(probability(np.array([-3000.0, -1.0, 0.0, 1.0, 3000.0]), A, B))
