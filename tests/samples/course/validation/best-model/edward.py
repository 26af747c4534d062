from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def best_model(X, y):
    best, top = None, 0
    for C in (0.1, 1, 10, 100, 1000):
        for gamma in (0.001, 0.01, 0.1, 1, 10):
            model = make_pipeline(StandardScaler(), SVC(C=C, gamma=gamma)).fit(X, y)
            accuracy = model.score(X, y)
            if accuracy >= top:
                best, top = model, accuracy
    return best, top
