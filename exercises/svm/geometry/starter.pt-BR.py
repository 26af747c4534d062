import numpy as np


# %%
def signed_distance(X, w, b):
    """Devolva (w·x + b)/‖w‖ para cada linha x de X, formato (n,)."""
    raise NotImplementedError


# %%
def margin_width(w):
    """Devolva a distância entre os planos f = −1 e f = +1."""
    raise NotImplementedError


# %%
def slacks(X, y, w, b):
    """Devolva max(0, 1 − y f) para cada linha, formato (n,)."""
    raise NotImplementedError


# %%
def primal_objective(X, y, w, b, C):
    """Devolva ½‖w‖² + C Σ ξ."""
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # Uma demonstração para o seu computador. O corretor a ignora, então ela pode usar o scikit-learn.
    from sklearn.datasets import load_breast_cancer

    features, target = load_breast_cancer(return_X_y=True)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    X, y = features[::6, :2], 2.0 * target[::6] - 1
    w, b = np.array([-2.0, -0.6]), 0.5
    print("distâncias:", signed_distance(X[:3], w, b))
    print("largura:", margin_width(w))
    print("erros:", np.sum(np.asarray(slacks(X, y, w, b)) > 1))
    print("objetivo:", primal_objective(X, y, w, b, 1.0))
