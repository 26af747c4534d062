import numpy as np
from scipy.optimize import minimize


def epsilon_loss(y, f, epsilon):
    return np.array([max(0.0, abs(a - p) - epsilon) for a, p in zip(y, f)])


def fit_svr(K, y, C, epsilon):
    n = len(y)
    sinais = np.concatenate((np.ones(n), -np.ones(n)))

    def dual_negativo(z):
        beta = z[:n] - z[n:]
        Kb = K @ beta
        valor = beta @ Kb / 2 + epsilon * z.sum() - y @ beta
        return valor, np.concatenate((Kb - y, y - Kb)) + epsilon

    opcoes = {"maxiter": 5, "disp": False}
    r = minimize(dual_negativo, np.zeros(2 * n), jac=True, method="SLSQP", bounds=[(0, C)] * (2 * n),
                 constraints={"type": "eq", "fun": lambda z: sinais @ z, "jac": lambda z: sinais},
                 options=opcoes)
    alpha, alpha_star = r.x[:n], r.x[n:]
    e = y - K @ (alpha - alpha_star)
    return alpha, alpha_star, e.mean()
