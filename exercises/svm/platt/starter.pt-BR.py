import numpy as np


# %%
def probability(scores, A, B):
    """Devolva 1/(1 + exp(A f + B)) para cada escore f. O resultado deve ser finito com |A f + B| = 1e4."""
    raise NotImplementedError


# %%
def fit_sigmoid(scores, y):
    """Devolva o (A, B) de máxima verossimilhança. y contém −1 e +1, mas os alvos ficam entre 0 e 1."""
    raise NotImplementedError


# %%
def out_of_fold_scores(X, y, folds, fit):
    """Devolva o escore de cada linha, na ordem das linhas, dado por um modelo que não viu a partição dela.

    folds[i] é a partição da linha i. fit(X_train, y_train) devolve uma função score(X_new).
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # Uma demonstração para o seu computador. O corretor a ignora, então ela pode usar o scikit-learn.
    from sklearn.datasets import load_breast_cancer
    from sklearn.svm import SVC

    features, target = load_breast_cancer(return_X_y=True)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    X, y = features[::6, :2], 2.0 * target[::6] - 1

    def fit(X_train, y_train):
        return SVC(kernel="linear").fit(X_train, y_train).decision_function

    scores = out_of_fold_scores(X, y, np.arange(len(y)) % 5, fit)
    A, B = fit_sigmoid(scores, y)
    print(f"A = {A:.3f} (deve ser negativo), B = {B:.3f}")
    print(probability(np.array([-3000.0, -1.0, 0.0, 1.0, 3000.0]), A, B))
