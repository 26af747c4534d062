import numpy as np

score = lambda X, w, b: np.einsum("ij,j", X, w) + b
signed_distance = lambda X, w, b: score(X, w, b) / np.hypot.reduce(w)
margin_width = lambda w: 2 * np.dot(w, w) ** -1
slacks = lambda X, y, w, b: (1 - y * score(X, w, b)).clip(min=0)
primal_objective = lambda X, y, w, b, C: np.dot(w, w) / 2 + C * slacks(X, y, w, b).sum()
