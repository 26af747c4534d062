from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def best_model(X, y):
    models = [make_pipeline(StandardScaler(), model) for model in (KNeighborsClassifier(), LogisticRegression(C=10))]
    scores = [cross_val_score(model, X, y).mean() for model in models]
    return models[scores.index(max(scores))].fit(X, y), max(scores)
