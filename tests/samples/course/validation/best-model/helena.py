import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def best_model(X, y):
    valores = np.linspace(1, 10, 4)
    modelo = make_pipeline(StandardScaler(), SVC())
    procura = GridSearchCV(modelo, {"svc__C": valores, "svc__gamma": valores}).fit(X, y)
    return procura.best_estimator_, procura.best_score_
