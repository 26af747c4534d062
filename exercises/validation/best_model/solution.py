from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def best_model(X, y):
    # With the scaler inside the pipeline, each fold is scaled without the rows that it is scored on.
    pipeline = make_pipeline(StandardScaler(), SVC())
    grid = {"svc__C": [1, 10, 100], "svc__gamma": [0.001, 0.01, 0.1, 1]}
    search = GridSearchCV(pipeline, grid, cv=5).fit(X, y)
    return search.best_estimator_, search.best_score_
