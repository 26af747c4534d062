import numpy as np


def epsilon_loss(y, f, epsilon):
    return np.clip(abs(y - f) - epsilon, 0, None)


def solve(H, s, p, C):
    """Minimise 0.5 z'Qz + p'z with s'z = 0, where Q = ss' * H."""
    z = np.zeros(len(s))
    v = -s * p
    for _ in range(25000):
        up = np.where(s > 0, C - z, z)
        i = np.where(up > 1e-10, v, -np.inf).argmax()
        j = np.where(C - up > 1e-10, v, np.inf).argmin()
        if v[i] - v[j] < 1e-3:
            break
        t = min(up[i], C - up[j], (v[i] - v[j]) / max(H[i, i] + H[j, j] - 2 * H[i, j], 1e-12))
        z[i] += s[i] * t
        z[j] -= s[j] * t
        v -= t * (H[i] - H[j])
    return z, (v[i] + v[j]) / 2


def fit_svr(K, y, C, epsilon):
    n = len(y)
    s = np.repeat([1.0, -1.0], n)
    p = s * np.tile(epsilon - y, 2)
    z, b = solve(np.tile(K, (2, 2)), s, p, C)
    return z[:n], z[n:], b
