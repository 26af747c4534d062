def fit_logistic(X, y, lam):
    A = np.column_stack([X, np.ones(len(X))])
    penalty = np.diag([lam] * A.shape[1])
    theta = np.zeros(A.shape[1])
    for _ in range(12):
        p = 1 / (1 + np.exp(-A @ theta))
        theta -= np.linalg.solve(A.T * (p * (1 - p)) @ A / len(X) + penalty, A.T @ (p - y) / len(X) + penalty @ theta)
    return theta[:-1], theta[-1]
