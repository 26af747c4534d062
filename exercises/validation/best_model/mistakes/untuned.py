from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def best_model(X, y):
    model = make_pipeline(StandardScaler(), SVC())
    return model.fit(X, y), cross_val_score(model, X, y, cv=3).mean()
