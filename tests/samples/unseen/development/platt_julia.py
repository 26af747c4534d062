import numpy as np


def probability(scores, A, B):
    z = np.clip(A * scores + B, -700, 700)
    return 1 / (1 + np.exp(z))


def fit_sigmoid(scores, y):
    alvo = (y == 1) * 1.0
    parametros = np.zeros(2)
    for i in range(8000):
        p = probability(scores, parametros[0], parametros[1])
        erro = p - alvo
        grad = np.array([erro @ scores, erro.sum()]) / len(y)
        parametros -= 2.0 * grad
    return tuple(parametros)


def out_of_fold_scores(X, y, folds, fit):
    s = np.zeros(len(X))
    for dobra in set(folds):
        treino, teste = np.where(folds != dobra), np.where(folds == dobra)
        s[teste] = fit(X[treino], y[treino])(X[teste])
    return s
