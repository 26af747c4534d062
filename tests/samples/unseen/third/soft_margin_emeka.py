import numpy as np


def selectJrand(i, m):
    j = i
    while j == i:
        j = int(np.random.uniform(0, m))
    return j


def clipAlpha(aj, H, L):
    if aj > H:
        aj = H
    if L > aj:
        aj = L
    return aj


def smoSimple(dataIn, labels, C, toler, maxIter):
    data = np.matrix(dataIn)
    lab = np.matrix(labels).T
    m, n = data.shape
    gram = data * data.T
    alphas = np.matrix(np.zeros((m, 1)))
    b = 0.0
    it = 0
    while it < maxIter:
        changed = 0
        for i in range(m):
            yi = lab[i, 0]
            Ei = (gram[i] * np.multiply(alphas, lab))[0, 0] + b - yi
            if (yi * Ei < -toler and alphas[i, 0] < C) or (yi * Ei > toler and alphas[i, 0] > 0):
                j = selectJrand(i, m)
                yj = lab[j, 0]
                Ej = (gram[j] * np.multiply(alphas, lab))[0, 0] + b - yj
                iOld = alphas[i]
                jOld = alphas[j]
                if yi != yj:
                    L = max(0, alphas[j, 0] - alphas[i, 0])
                    H = min(C, C + alphas[j, 0] - alphas[i, 0])
                else:
                    L = max(0, alphas[j, 0] + alphas[i, 0] - C)
                    H = min(C, alphas[j, 0] + alphas[i, 0])
                eta = 2.0 * gram[i, j] - gram[i, i] - gram[j, j]
                if L == H or eta >= 0:
                    continue
                alphas[j, 0] = clipAlpha(alphas[j, 0] - yj * (Ei - Ej) / eta, H, L)
                dj = (alphas[j] - jOld)[0, 0]
                if abs(dj) < 0.00001:
                    continue
                alphas[i, 0] -= yi * yj * dj
                di = (alphas[i] - iOld)[0, 0]
                b1 = b - Ei - yi * di * gram[i, i] - yj * dj * gram[i, j]
                b2 = b - Ej - yi * di * gram[i, j] - yj * dj * gram[j, j]
                if 0 < alphas[i, 0] < C:
                    b = b1
                elif 0 < alphas[j, 0] < C:
                    b = b2
                else:
                    b = (b1 + b2) / 2.0
                changed += 1
        it = it + 1 if changed == 0 else 0
    return b, alphas


def fit_soft_margin(X, y, C):
    np.random.seed(0)
    b, alphas = smoSimple(X, y, C, 0.001, 100)
    alpha = np.asarray(alphas).ravel()
    return alpha, (alpha * y) @ X, b
