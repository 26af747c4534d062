from numpy import *


def selectJrand(i, m):
    j = i
    while j == i:
        j = int(random.uniform(0, m))
    return j


def clipAlpha(aj, H, L):
    if aj > H:
        aj = H
    if L > aj:
        aj = L
    return aj


def smoSimple(dataMatIn, classLabels, C, toler, maxIter):
    dataMatrix = asmatrix(dataMatIn)
    labelMat = asmatrix(classLabels).transpose()
    b = 0
    m, n = shape(dataMatrix)
    alphas = asmatrix(zeros((m, 1)))
    gram = dataMatrix * dataMatrix.T
    it = 0
    while it < maxIter:
        alphaPairsChanged = 0
        for i in range(m):
            Ei = (gram[i] * multiply(alphas, labelMat))[0, 0] + b - labelMat[i, 0]
            if (labelMat[i, 0] * Ei < -toler and alphas[i, 0] < C) or (labelMat[i, 0] * Ei > toler and alphas[i, 0] > 0):
                j = selectJrand(i, m)
                Ej = (gram[j] * multiply(alphas, labelMat))[0, 0] + b - labelMat[j, 0]
                alphaIold = alphas[i]
                alphaJold = alphas[j]
                if labelMat[i, 0] != labelMat[j, 0]:
                    L = maximum(0, alphas[j, 0] - alphas[i, 0])
                    H = minimum(C, C + alphas[j, 0] - alphas[i, 0])
                else:
                    L = maximum(0, alphas[j, 0] + alphas[i, 0] - C)
                    H = minimum(C, alphas[j, 0] + alphas[i, 0])
                eta = 2.0 * gram[i, j] - gram[i, i] - gram[j, j]
                if L == H or eta >= 0:
                    continue
                alphas[j] = clipAlpha(alphas[j, 0] - labelMat[j, 0] * (Ei - Ej) / eta, H, L)
                if abs(alphas[j] - alphaJold) < 0.00001:
                    continue
                alphas[i] += labelMat[j] * labelMat[i] * (alphaJold - alphas[j])
                di = (labelMat[i] * (alphas[i] - alphaIold))[0, 0]
                dj = (labelMat[j] * (alphas[j] - alphaJold))[0, 0]
                b1 = b - Ei - di * gram[i, i] - dj * gram[i, j]
                b2 = b - Ej - di * gram[i, j] - dj * gram[j, j]
                if 0 < alphas[i, 0] < C:
                    b = b1
                elif 0 < alphas[j, 0] < C:
                    b = b2
                else:
                    b = (b1 + b2) / 2.0
                alphaPairsChanged += 1
        if alphaPairsChanged == 0:
            it += 1
        else:
            it = 0
    return b, alphas


def fit_soft_margin(X, y, C):
    b, alphas = smoSimple(X, y, C, 0.001, 60)
    alpha = asarray(alphas).ravel()
    return alpha, dot(alpha * y, X), b
