import numpy as np


# %%
def linear_kernel(X, Z, c):
    """Devolva a matriz (n, m) de x·z + c, para X de formato (n, d) e Z de formato (m, d)."""
    raise NotImplementedError


# %%
def polynomial_kernel(X, Z, degree, gamma, r):
    """Devolva a matriz (n, m) de (γ x·z + r)^degree."""
    raise NotImplementedError


# %%
def rbf_kernel(X, Z, gamma):
    """Devolva a matriz (n, m) de exp(−γ‖x − z‖²)."""
    raise NotImplementedError


# %%
def is_mercer(K):
    """Diga se K é simétrica e não tem autovalor negativo, com tolerância relativa de 1e-8."""
    raise NotImplementedError


# %%
def rbf_features(x, n_terms):
    """Devolva a matriz (n, n_terms) cuja coluna k, a partir de 0, é exp(−x²/2) xᵏ/√(k!)."""
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # Uma demonstração para o seu computador. O corretor a ignora, então ela pode usar o scikit-learn.
    from sklearn.datasets import load_breast_cancer

    features, target = load_breast_cancer(return_X_y=True)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    X = features[::6, :1]
    print("Mercer:", is_mercer(linear_kernel(X, X, 1.0)), is_mercer(polynomial_kernel(X, X, 3, 0.5, 1.0)))
    for n_terms in (2, 5, 15):
        phi = rbf_features(X[:, 0], n_terms)
        print(n_terms, "termos, erro:", np.abs(phi @ phi.T - rbf_kernel(X, X, 0.5)).max())
