import numpy as np


# %%
def fit_kernel_svm(K, y, C):
    """Maximize Σ αᵢ − ½ ΣΣ αᵢ αⱼ yᵢ yⱼ Kᵢⱼ, com 0 ≤ α ≤ C e Σ αᵢ yᵢ = 0.

    K tem formato (n, n) e pode ser singular; y contém −1 e +1. Devolva (alpha, b).
    alpha tem uma entrada por linha e não vem multiplicado por y.
    b precisa ser válido mesmo quando todo α vale 0 ou C.
    """
    raise NotImplementedError


# %%
def decision_function(K_new, y, alpha, b):
    """Devolva os m escores Σ αᵢ yᵢ k(xᵢ, x) + b, para K_new de formato (m, n)."""
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # Uma demonstração para o seu computador. O corretor a ignora, então ela pode usar o scikit-learn.
    from sklearn.datasets import load_breast_cancer

    features, target = load_breast_cancer(return_X_y=True)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    X, y = features[::6, :2], 2.0 * target[::6] - 1
    K = np.exp(-0.5 * ((X[:, None] - X) ** 2).sum(axis=2))
    for C in (0.01, 1.0, 10.0):
        alpha, b = fit_kernel_svm(K, y, C)
        f = decision_function(K, y, alpha, b)
        half_norm = (alpha * y) @ (f - b) / 2
        primal, dual = half_norm + C * np.maximum(0, 1 - y * f).sum(), alpha.sum() - half_norm
        print(f"C = {C}: primal {primal:.4f}, dual {dual:.4f} (iguais no ótimo)")
