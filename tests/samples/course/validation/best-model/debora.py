from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale
from sklearn.svm import SVC


def best_model(X, y):
    X = scale(X)
    procura = GridSearchCV(SVC(), {"C": [0.1, 1, 10, 100], "gamma": [0.001, 0.01, 0.1, 1, 10]}, cv=4).fit(X, y)
    return procura.best_estimator_, procura.best_score_
