import numpy as np


class Question:
    def __init__(self, column, value):
        self.column, self.value = column, value

    def impurity(self, X, y):
        answer = X[:, self.column] < self.value
        return sum(len(s) / len(y) * (1 - s.mean() ** 2 - (1 - s.mean()) ** 2) for s in (y[answer], y[~answer]) if len(s))


def best_split(X, y):
    questions = [Question(j, v) for j in range(X.shape[1]) for v in np.unique(X[:, j])]
    best = min(questions, key=lambda q: q.impurity(X, y))
    return best.column, best.value
