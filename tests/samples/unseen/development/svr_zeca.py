import numpy as np


def epsilon_loss(y, f, epsilon):
    return np.maximum(0, abs(y - f) - epsilon)


def projeta(a, s, C):
    # procura o deslocamento que zera a soma de beta
    nos = np.sort(np.concatenate([a, a - C, -s, C - s]))
    esq, dir_ = nos[0], nos[-1]
    for _ in range(30):
        m = (esq + dir_) / 2
        novo_a, novo_s = (a - m).clip(0, C), (s + m).clip(0, C)
        if novo_a.sum() > novo_s.sum():
            esq = m
        else:
            dir_ = m
    return novo_a, novo_s


def fit_svr(K, y, C, epsilon):
    a = s = va = vs = np.zeros(len(y))
    lr = 0.5 / np.linalg.norm(K, 2)
    for k in range(500):
        f = K @ (va - vs)
        grad_a = y - epsilon - f
        grad_s = -y - epsilon - f
        na, ns = projeta(va + lr * grad_a, vs + lr * grad_s, C)
        va, vs = na + k / (k + 3) * (na - a), ns + k / (k + 3) * (ns - s)
        a, s = na, ns
    r = y - K @ (a - s)
    return a, s, float(np.median(np.concatenate([r + epsilon, r - epsilon])))
