import numpy as np


# %%
def initial_score(y):
    """Devolva o escore constante de menor deviance. y contém 0 e 1."""
    raise NotImplementedError


# %%
def fit_stump(X, r):
    """Devolva o par (column, threshold) de menor erro quadrático, quando cada lado prevê a sua média de r.

    As linhas com X[:, column] <= threshold vão para a esquerda.
    """
    raise NotImplementedError


# %%
def leaf_value(y, F):
    """Devolva um passo de Newton para uma folha cujas linhas têm rótulos y e escores F."""
    raise NotImplementedError


# %%
def boost(X, y, rounds, rate):
    """Devolva uma lista de `rounds` tocos, cada um (column, threshold, left, right).

    left e right são os valores das folhas, antes de serem multiplicados por rate.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # Uma demonstração para o seu computador. O corretor a ignora, então ela pode usar o scikit-learn.
    from sklearn.datasets import load_breast_cancer

    features, target = load_breast_cancer(return_X_y=True)
    X, y, rate = features[::6, :4], 1.0 * target[::6], 0.3
    F = np.full(len(y), initial_score(y))
    for column, threshold, left, right in boost(X, y, 8, rate):
        F += rate * np.where(X[:, column] <= threshold, left, right)
        print(f"X[:, {column}] <= {threshold:.4g}: perda média {np.mean(np.logaddexp(0, F) - y * F):.4f}")
