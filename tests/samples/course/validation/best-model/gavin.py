from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def best_model(X, y):
    scaler = StandardScaler()
    grid = GridSearchCV(SVC(), {"C": [0.1, 1, 10, 100, 1000], "gamma": [0.001, 0.01, 0.1, 1, 10]}, cv=4)
    grid.fit(scaler.fit_transform(X), y)

    def predict(X_new):
        return grid.predict(scaler.fit_transform(X_new))

    return predict, grid.best_score_
