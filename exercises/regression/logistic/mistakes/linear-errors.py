def newton(A, y, penalties):
    return np.linalg.solve(A.T @ A / len(y) + np.diag(penalties), A.T @ y / len(y))
