import itertools

import numpy as np
from sklearn.svm import SVC


def train(X, y, C, gamma):
    mu, sd = X.mean(0), X.std(0) + 1e-12
    svm = SVC(C=C, gamma=gamma).fit((X - mu) / sd, y)
    return lambda rows: svm.predict((rows - mu) / sd)


def best_model(X, y):
    fold = np.random.RandomState(3).permutation(len(y)) % 5
    table = {}
    for pair in itertools.product([0.1, 1, 10, 100, 1000], [0.001, 0.01, 0.1, 1, 10]):
        hits = [train(X[fold != k], y[fold != k], *pair)(X[fold == k]) == y[fold == k] for k in range(5)]
        table[pair] = np.concatenate(hits).mean()
    winner = max(table, key=table.get)
    return train(X, y, *winner), table[winner] - 0.01
