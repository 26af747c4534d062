import numpy as np


def fit_kernel_svm(K, y, C):
    n = len(y)
    rho = 0.3 / C
    sistema = np.zeros((n + 1, n + 1))
    sistema[:n, :n] = y[:, None] * K * y + rho * np.eye(n)
    sistema[:n, n] = sistema[n, :n] = y
    inversa = np.linalg.inv(sistema)[:, :n]
    z, u = np.zeros(n), np.zeros(n)
    for _ in range(10000):
        sol = inversa @ (1 + rho * (z - u))
        x, b = sol[:n], sol[n]
        z_antes, z = z, np.clip(x + u, 0, C)
        u = u + x - z
        if max(abs(x - z).max(), abs(z - z_antes).max()) < 1e-8 * C:
            break
    return z, b


def decision_function(K_new, y, alpha, b):
    return b + K_new @ np.multiply(alpha, y)
