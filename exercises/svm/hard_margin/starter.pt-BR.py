import numpy as np


# %%
def fit_hard_margin(X, y):
    """Maximize Σ αᵢ − ½ ΣΣ αᵢ αⱼ yᵢ yⱼ xᵢ·xⱼ, com α ≥ 0 e Σ αᵢ yᵢ = 0.

    X tem formato (n, d), e y contém −1 e +1. Devolva (alpha, w, b).
    alpha tem uma entrada por linha e não vem multiplicado por y.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # Uma demonstração para o seu computador. O corretor a ignora, então ela pode usar o scikit-learn.
    from sklearn.datasets import load_breast_cancer

    features, target = load_breast_cancer(return_X_y=True)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    X, y = features[::6, :2], 2.0 * target[::6] - 1
    separable = y * (0.2 - X[:, 0] - 0.3 * X[:, 1]) > 0.2
    X, y = X[separable], y[separable]
    alpha, w, b = fit_hard_margin(X, y)
    print("vetores de suporte:", np.sum(alpha > 1e-6))
    print("menor y·f, que deve ser 1:", np.min(y * (X @ w + b)))
