from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


class Tuned:
    def __init__(self, X, y):
        self.scaler = StandardScaler().fit(X)
        Z = self.scaler.transform(X)
        folds = StratifiedKFold(5, shuffle=True, random_state=1)
        self.accuracy, C, gamma = max(
            (cross_val_score(SVC(C=10.0**i, gamma=10.0**j), Z, y, cv=folds).mean(), 10.0**i, 10.0**j)
            for i in range(-1, 4)
            for j in range(-3, 2)
        )
        self.svm = SVC(C=C, gamma=gamma).fit(Z, y)

    def predict(self, X):
        return [int(label) for label in self.svm.predict(self.scaler.transform(X))]


def best_model(X, y):
    model = Tuned(X, y)
    return model, round(model.accuracy, 2)
