def newton(A, y, penalties):
    theta = np.zeros(A.shape[1])
    for _ in range(60):
        p = (1 + np.tanh(A @ theta / 2)) / 2
        slopes = A.T * (p * (1 - p))
        gradient = slopes @ (p - y) / len(y) + penalties * theta
        theta -= np.linalg.solve(slopes @ slopes.T / len(y) + np.diag(penalties), gradient) / 2
    return theta
