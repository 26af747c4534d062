import numpy as np
from scipy.optimize import minimize


def epsilon_loss(y, f, epsilon):
    return np.fmax(np.fabs(y - f) - epsilon, 0)


def fit_svr(K, y, C, epsilon):
    n = len(y)

    def custo(z):
        a, a_est = np.split(z, 2)
        beta = a - a_est
        Kb = K @ beta
        valor = 0.5 * beta @ Kb + epsilon * np.sum(a - a_est) - y @ beta
        g = Kb + epsilon - y
        return valor, np.concatenate([g, -g])

    s = np.repeat([1.0, -1.0], n)
    z = minimize(custo, np.zeros(2 * n), jac=True, bounds=[(0, C)] * (2 * n), method="SLSQP",
                 constraints={"type": "eq", "fun": lambda z: s @ z, "jac": lambda z: s}, options={"maxiter": 300}).x
    f = K @ (z[:n] - z[n:])
    b = min(np.r_[y - f - epsilon, y - f + epsilon], key=lambda c: epsilon_loss(y, f + c, epsilon).sum())
    return z[:n], z[n:], b
