import numpy as np


# %%
def fit_logistic(X, y, lam):
    """Minimize a entropia cruzada média de σ(X w + b), mais (lam / 2) ‖w‖².

    X tem formato (n, d), e y contém 0 e 1. Devolva (w, b).
    b não é penalizado.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # Uma demonstração para o seu computador. O corretor a ignora, então ela pode usar o scikit-learn.
    from sklearn.datasets import load_breast_cancer

    X, y = load_breast_cancer(return_X_y=True)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    for lam in (0.01, 0.1, 1.0):
        w, b = fit_logistic(X, 1.0 * y, lam)
        z = X @ w + b
        objective = np.mean(np.logaddexp(0, z) - y * z) + lam / 2 * w @ w
        print(f"lam = {lam}: objetivo {objective:.4f}, acurácia {np.mean((z > 0) == y):.3f}")
