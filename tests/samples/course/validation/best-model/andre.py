import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def best_model(X, y):
    grelha = {"svm__C": np.logspace(-1, 3, 5), "svm__gamma": np.logspace(-3, 1, 5)}
    procura = GridSearchCV(Pipeline([("escala", StandardScaler()), ("svm", SVC())]), grelha, cv=4)
    procura.fit(X, y)
    return procura, procura.best_score_
