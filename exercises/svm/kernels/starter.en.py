import numpy as np


# %%
def linear_kernel(X, Z, c):
    """Return the (n, m) matrix of x·z + c, for X of shape (n, d) and Z of shape (m, d)."""
    raise NotImplementedError


# %%
def polynomial_kernel(X, Z, degree, gamma, r):
    """Return the (n, m) matrix of (γ x·z + r)^degree."""
    raise NotImplementedError


# %%
def rbf_kernel(X, Z, gamma):
    """Return the (n, m) matrix of exp(−γ‖x − z‖²)."""
    raise NotImplementedError


# %%
def is_mercer(K):
    """Return whether K is symmetric and has no negative eigenvalue, both to 1e-8 relative."""
    raise NotImplementedError


# %%
def rbf_features(x, n_terms):
    """Return the (n, n_terms) matrix whose column k, from 0, is exp(−x²/2) xᵏ/√(k!)."""
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # A demo for your own computer. The grader skips it, so it may use scikit-learn.
    from sklearn.datasets import load_breast_cancer

    features, target = load_breast_cancer(return_X_y=True)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    X = features[::6, :1]
    print("Mercer:", is_mercer(linear_kernel(X, X, 1.0)), is_mercer(polynomial_kernel(X, X, 3, 0.5, 1.0)))
    for n_terms in (2, 5, 15):
        phi = rbf_features(X[:, 0], n_terms)
        print(n_terms, "terms, error:", np.abs(phi @ phi.T - rbf_kernel(X, X, 0.5)).max())
