import numpy as np


def fit_soft_margin(X, y, C, tol=1e-3, max_passes=150):
    m = len(y)
    gram = np.inner(X, X)
    alphas, saida, b = np.zeros(m), np.zeros(m), 0.0
    passes = 0
    while passes < max_passes:
        alterados = 0
        for i in range(m):
            Ei = saida[i] + b - y[i]
            if (y[i] * Ei < -tol and alphas[i] < C) or (y[i] * Ei > tol and alphas[i] > 0):
                j = np.random.randint(m - 1)
                j += j >= i
                Ej = saida[j] + b - y[j]
                ai, aj = alphas[i], alphas[j]
                L = max(0, aj - ai) if y[i] != y[j] else max(0, ai + aj - C)
                H = min(C, C + aj - ai) if y[i] != y[j] else min(C, ai + aj)
                eta = 2 * gram[i, j] - gram[i, i] - gram[j, j]
                if L == H or eta >= 0:
                    continue
                candidato = max(L, min(H, aj - y[j] * (Ei - Ej) / eta))
                if abs(candidato - aj) < 1e-5 * C:
                    continue
                alphas[j] = candidato
                alphas[i] = ai + y[i] * y[j] * (aj - candidato)
                saida = gram @ (alphas * y)
                b1, b2 = y[i] - saida[i], y[j] - saida[j]
                b = b1 if 0 < alphas[i] < C else b2 if 0 < alphas[j] < C else (b1 + b2) / 2
                alterados += 1
        passes = 0 if alterados else passes + 1
    b = min((np.maximum(1 - y * (saida + c), 0).sum(), c) for c in y - saida)[1]
    return alphas, (alphas * y) @ X, b
