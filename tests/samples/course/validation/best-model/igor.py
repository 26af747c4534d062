from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def build(C, gamma):
    return make_pipeline(StandardScaler(), SVC(C=C, gamma=gamma))


def best_model(X, y):
    results = []
    for C in [0.1, 1, 10, 100, 1000]:
        for gamma in [0.001, 0.01, 0.1, 1, 10]:
            results.append((cross_val_score(build(C, gamma), X, y, cv=3).mean(), C, gamma))
    score, best_C, best_gamma = max(results)
    return build(C, gamma).fit(X, y), score
