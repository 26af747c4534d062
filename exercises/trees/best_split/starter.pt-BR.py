import numpy as np


# %%
def best_split(X, y):
    """Devolva o par (column, threshold) de menor impureza de Gini, ponderada pelo tamanho dos lados.

    X tem formato (n, d), e y contém 0 e 1.
    As linhas com X[:, column] <= threshold vão para a esquerda.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # Uma demonstração para o seu computador. O corretor a ignora, então ela pode usar o scikit-learn.
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer()
    X, y = data.data[::6], 1.0 * data.target[::6]
    column, threshold = best_split(X, y)
    left = X[:, column] <= threshold
    print(f"{data.feature_names[column]} <= {threshold:.4g}")
    print(f"Benignos: {y[left].mean():.0%} à esquerda, {y[~left].mean():.0%} à direita")
