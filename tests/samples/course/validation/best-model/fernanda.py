from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC


def best_model(X, y):
    parametros = dict(C=[0.1, 1, 10, 100], gamma=[0.001, 0.01, 0.1, 1, 10])
    cv = GridSearchCV(SVC(kernel="rbf"), parametros, scoring="accuracy", cv=3)
    cv.fit(X, y)
    return cv.best_estimator_, cv.best_score_
