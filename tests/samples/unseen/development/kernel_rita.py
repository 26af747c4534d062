import random


def decision_function(K_new, y, alpha, b):
    return [sum(a * t * k for a, t, k in zip(alpha, y, linha)) + b for linha in K_new]


def fit_kernel_svm(K, y, C):
    K, y = K.tolist(), y.tolist()
    n = len(y)
    alpha = [0.0] * n
    g = [0.0] * n
    for rodada in range(600):
        for i in range(n):
            j = random.randint(0, n - 1)
            if y[i] == y[j]:
                L, H = max(0, alpha[i] + alpha[j] - C), min(C, alpha[i] + alpha[j])
            else:
                L, H = max(0, alpha[j] - alpha[i]), min(C, C + alpha[j] - alpha[i])
            if L == H:
                continue
            eta = K[i][i] + K[j][j] - 2 * K[i][j]
            novo = alpha[j] + y[j] * ((g[i] - y[i]) - (g[j] - y[j])) / eta
            d = max(L, min(H, novo)) - alpha[j]
            if d != 0:
                alpha[j] += d
                alpha[i] -= y[i] * y[j] * d
                g = [gk + y[j] * d * (kj - ki) for gk, ki, kj in zip(g, K[i], K[j])]
    candidatos = [t - gk for t, gk in zip(y, g)]
    b = min(candidatos, key=lambda c: sum(max(0, 1 - t * (gk + c)) for t, gk in zip(y, g)))
    return alpha, b
