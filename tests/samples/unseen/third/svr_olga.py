import numpy as np


def epsilon_loss(y, f, epsilon):
    r = np.abs(np.asarray(y) - np.asarray(f))
    return np.where(r > epsilon, r - epsilon, 0.0)


class SVR:
    def __init__(self, C, epsilon):
        self.C, self.epsilon = C, epsilon

    def slopes(self, r, beta):
        right = r - self.epsilon * np.where(beta >= 0, 1, -1)
        left = r - self.epsilon * np.where(beta > 0, 1, -1)
        right[beta >= self.C - 1e-12] = -np.inf
        left[beta <= -self.C + 1e-12] = np.inf
        return right, left

    def fit(self, K, y):
        beta = np.zeros(len(y))
        for _ in range(12000):
            right, left = self.slopes(y - K @ beta, beta)
            i, j = right.argmax(), left.argmin()
            if right[i] - left[j] < 1e-3:
                break
            eta = K[i, i]
            t = (right[i] - left[j]) / max(eta, 1e-12)
            t = min(t, -beta[i] if beta[i] < 0 else self.C - beta[i])
            t = min(t, beta[j] if beta[j] > 0 else self.C + beta[j])
            beta[i] += t
            beta[j] -= t
        return beta, (right[i] + left[j]) / 2


def fit_svr(K, y, C, epsilon):
    beta, b = SVR(C, epsilon).fit(K, y)
    return np.maximum(beta, 0), np.maximum(-beta, 0), b
