import numpy as np


# %%
def fit_hinge(X, y, C):
    """Minimize ½‖w‖² + C Σ max(0, 1 − yᵢ (w·xᵢ + b)).

    X tem formato (n, d), e y contém −1 e +1. Devolva (w, b).
    As perdas são somadas, e b não é penalizado.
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
        w, b = fit_hinge(X, y, C)
        objective = w @ w / 2 + C * np.maximum(0, 1 - y * (X @ w + b)).sum()
        print(f"C = {C}: objetivo {objective:.4f}, margem {2 / np.linalg.norm(w):.3f}")
