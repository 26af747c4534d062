from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def best_model(X, y):
    space = {"svc__C": [10.0**k for k in range(-1, 4)], "svc__gamma": [10.0**k for k in range(-3, 2)]}
    search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), space, cv=4).fit(X, y)
    return search, search.cv_results_["mean_test_score"].mean()
