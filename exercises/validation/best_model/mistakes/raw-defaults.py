from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC


def best_model(X, y):
    return SVC().fit(X, y), cross_val_score(SVC(), X, y, cv=3).mean()
