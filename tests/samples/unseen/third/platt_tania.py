import numpy as np
from scipy.special import expit


def probability(scores, A, B):
    return expit(-(A * scores + B))


def fit_sigmoid(scores, y):
    positivos, negativos = np.sum(y > 0), np.sum(y < 0)
    alvo = np.where(y > 0, (positivos + 1) / (positivos + 2), 1 / (negativos + 2))
    A, B = 0.0, 0.0
    taxa = 0.5
    for _ in range(5000):
        erro = probability(scores, A, B) - alvo
        A -= taxa * np.mean(erro * scores)
        B -= taxa * np.mean(erro)
    return A, B


def out_of_fold_scores(X, y, folds, fit):
    saida = np.zeros(len(y))
    for dobra in range(int(folds.max()) + 1):
        treino = np.where(folds != dobra)[0]
        teste = np.where(folds == dobra)[0]
        modelo = fit(X[treino], y[treino])
        saida[teste] = modelo(X[teste])
    return saida
