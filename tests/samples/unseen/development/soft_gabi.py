import random


def produto(u, v):
    return sum(a * b for a, b in zip(u, v))


def fit_soft_margin(X, y, C):
    X, y = X.tolist(), y.tolist()
    n = len(X)
    a = [0.0] * n
    w = [0.0] * len(X[0])
    b = 0.0
    passadas = 0
    while passadas < 100:
        mudou = passadas = 0
        for i in range(n):
            Ei = produto(w, X[i]) + b - y[i]
            if not ((y[i] * Ei < -1e-3 and a[i] < C) or (y[i] * Ei > 1e-3 and a[i] > 0)):
                continue
            j = random.randrange(n)
            Ej = produto(w, X[j]) + b - y[j]
            if y[i] != y[j]:
                L, H = max(0, a[j] - a[i]), min(C, C + a[j] - a[i])
            else:
                L, H = max(0, a[i] + a[j] - C), min(C, a[i] + a[j])
            dif = [p - q for p, q in zip(X[i], X[j])]
            eta = produto(dif, dif)
            if eta == 0:
                continue
            d = min(H, max(L, a[j] + y[j] * (Ei - Ej) / eta)) - a[j]
            if abs(d) < 1e-5:
                continue
            a[j] += d
            a[i] -= y[i] * y[j] * d
            w = [wk - y[j] * d * dk for wk, dk in zip(w, dif)]
            b1, b2 = y[i] - produto(w, X[i]), y[j] - produto(w, X[j])
            b = b1 if 0 < a[i] < C else b2 if 0 < a[j] < C else (b1 + b2) / 2
            mudou += 1
        if mudou == 0:
            passadas += 1
    return a, w, b
