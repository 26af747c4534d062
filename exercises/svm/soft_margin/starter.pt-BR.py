import numpy as np


# %%
def fit_soft_margin(X, y, C):
    """Maximize Σ αᵢ − ½ ΣΣ αᵢ αⱼ yᵢ yⱼ xᵢ·xⱼ, com 0 ≤ α ≤ C e Σ αᵢ yᵢ = 0.

    X tem formato (n, d), e y contém −1 e +1. Devolva (alpha, w, b).
    alpha tem uma entrada por linha e não vem multiplicado por y.
    b precisa ser válido mesmo quando todo α vale 0 ou C.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # Uma demonstração para o seu computador. O corretor a ignora, então ela pode usar o scikit-learn.
    from sklearn.datasets import load_breast_cancer

    features, target = load_breast_cancer(return_X_y=True)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    X, y = features[::6, :2], 2.0 * target[::6] - 1
    for C in (0.01, 0.1, 1.0):
        alpha, w, b = fit_soft_margin(X, y, C)
        primal = w @ w / 2 + C * np.maximum(0, 1 - y * (X @ w + b)).sum()
        dual = alpha.sum() - w @ w / 2
        print(f"C = {C}: primal {primal:.4f}, dual {dual:.4f} (iguais no ótimo)")
