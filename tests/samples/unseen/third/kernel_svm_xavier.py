import random


def saida(K, y, alfas, b, i):
    total = b
    for k in range(len(y)):
        if alfas[k] > 0:
            total += alfas[k] * y[k] * K[i][k]
    return total


def fit_kernel_svm(K, y, C):
    K, y = K.tolist(), y.tolist()
    m = len(y)
    alfas = [0.0] * m
    b = 0.0
    random.seed(2024)
    sem_mudanca = 0
    while sem_mudanca < 100:
        alterados = 0
        for i in range(m):
            erro_i = saida(K, y, alfas, b, i) - y[i]
            if (y[i] * erro_i < -0.001 and alfas[i] < C) or (y[i] * erro_i > 0.001 and alfas[i] > 0):
                j = (i + random.randint(1, m - 1)) % m
                erro_j = saida(K, y, alfas, b, j) - y[j]
                if y[i] != y[j]:
                    L, H = max(0, alfas[j] - alfas[i]), min(C, C + alfas[j] - alfas[i])
                else:
                    L, H = max(0, alfas[i] + alfas[j] - C), min(C, alfas[i] + alfas[j])
                eta = K[i][i] + K[j][j] - 2 * K[i][j]
                if L == H or eta >= 0:
                    continue
                novo = max(L, min(H, alfas[j] + y[j] * (erro_i - erro_j) / eta))
                dj = novo - alfas[j]
                if abs(dj) < 1e-5:
                    continue
                di = -y[i] * y[j] * dj
                alfas[i] += di
                alfas[j] = novo
                b1 = b - erro_i - y[i] * di * K[i][i] - y[j] * dj * K[i][j]
                b2 = b - erro_j - y[i] * di * K[i][j] - y[j] * dj * K[j][j]
                b = b1 if 0 < alfas[i] < C else b2 if 0 < novo < C else (b1 + b2) / 2
                alterados += 1
        if alterados == 0:
            sem_mudanca += 1
        else:
            sem_mudanca = 0
    return alfas, b


def decision_function(K_new, y, alpha, b):
    return [saida(K_new, y, alpha, b, i) for i in range(len(K_new))]
