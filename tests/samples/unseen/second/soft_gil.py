import numpy as np


class optStruct:
    def __init__(self, dataMatIn, classLabels, C):
        self.X = np.asmatrix(dataMatIn)
        self.labelMat = np.asmatrix(classLabels).T
        self.C = C
        self.m = self.X.shape[0]
        self.alphas = np.asmatrix(np.zeros((self.m, 1)))
        self.K = self.X * self.X.T


def calcF(oS):
    return (oS.K * np.multiply(oS.alphas, oS.labelMat) - oS.labelMat).A1


def selectPair(oS, F):
    signed = np.multiply(oS.alphas, oS.labelMat).A1
    top = np.maximum(oS.C * oS.labelMat.A1, 0)
    iUp = np.argmin(F + 1e9 * (signed > top - 1e-10))
    iLow = np.argmax(F - 1e9 * (signed < top - oS.C + 1e-10))
    return iUp, iLow


def innerL(oS, i, j, F):
    yi, yj = oS.labelMat[i, 0], oS.labelMat[j, 0]
    ai, aj = oS.alphas[i, 0], oS.alphas[j, 0]
    if yi != yj:
        L, H = max(0, aj - ai), min(oS.C, oS.C + aj - ai)
    else:
        L, H = max(0, aj + ai - oS.C), min(oS.C, aj + ai)
    eta = min(2.0 * oS.K[i, j] - oS.K[i, i] - oS.K[j, j], -1e-12)
    oS.alphas[j] = min(H, max(L, aj - yj * (F[i] - F[j]) / eta))
    oS.alphas[i] += yi * yj * (aj - oS.alphas[j])


def fit_soft_margin(X, y, C):
    oS = optStruct(X, y, C)
    for iteration in range(30000):
        F = calcF(oS)
        i, j = selectPair(oS, F)
        if F[j] <= F[i] + 0.001:
            break
        innerL(oS, i, j, F)
    b = (F[i] + F[j]) / 2
    ws = oS.X.T * np.multiply(oS.alphas, oS.labelMat)
    return oS.alphas.A1, ws.A1, b
