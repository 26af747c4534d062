import numpy as np


def try_pair(p, i, j):
    K, y, C, a, F = p["K"], p["y"], p["C"], p["alpha"], p["F"]
    eta = K[i, i] + K[j, j] - 2 * K[i, j]
    if eta <= 1e-12:
        return False
    gamma = a[j] + y[i] * y[j] * a[i]
    ends = sorted([gamma, gamma - y[i] * y[j] * C])
    aj = min(max(a[j] + y[j] * (F[i] - F[j]) / eta, ends[0], 0), ends[1], C)
    move = aj - a[j]
    if abs(move) < 1e-4 * C:
        return False
    a[j] = aj
    a[i] -= y[i] * y[j] * move
    F += y[j] * move * (K[j] - K[i])
    return True


def examine_example(p, j):
    order = np.argsort(-np.abs(p["F"] - p["F"][j]))
    return any(try_pair(p, i, j) for i in order)


def fit_kernel_svm(K, y, C):
    p = {"K": K, "y": y, "C": C, "alpha": np.zeros(len(y)), "F": -y}
    num_changed = 1
    examine_all = True
    while num_changed > 0 and examine_all:
        if examine_all:
            rows = range(len(y))
        else:
            rows = np.flatnonzero((p["alpha"] > 1e-9) & (p["alpha"] < C - 1e-9))
        num_changed = sum(examine_example(p, j) for j in rows)
        if examine_all:
            examine_all = False
        elif num_changed == 0:
            examine_all = True
    return p["alpha"], np.sort(-p["F"])[int(np.sum(y > 0))]


def decision_function(K_new, y, alpha, b):
    return K_new @ (alpha * y) + b
