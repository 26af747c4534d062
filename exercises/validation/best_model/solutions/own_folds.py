from itertools import product

import numpy as np
from sklearn.svm import SVC


def train(X, y, C, gamma):
    mean, spread = X.mean(axis=0), X.std(axis=0)
    svm = SVC(C=C, gamma=gamma).fit((X - mean) / spread, y)
    return lambda rows: svm.predict((rows - mean) / spread)


def cross_validate(X, y, C, gamma, k=3):
    folds = [np.arange(len(y)) % k == fold for fold in range(k)]
    return np.mean([np.mean(train(X[~fold], y[~fold], C, gamma)(X[fold]) == y[fold]) for fold in folds])


def best_model(X, y):
    scores = {pair: cross_validate(X, y, *pair) for pair in product([1, 100], [0.001, 0.01, 0.1, 1, 10])}
    best = max(scores, key=scores.get)
    return train(X, y, *best), scores[best]
