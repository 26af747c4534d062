import numpy as np


def fit_kernel_svm(K, y, C):
    coef = np.zeros(len(y))
    ceiling = C * (y > 0)
    floor = ceiling - C
    for n_iter in range(10**5):
        slope = y - K.dot(coef)
        rise = np.ma.array(slope, mask=coef >= ceiling - 1e-13).argmax()
        fall = np.ma.array(slope, mask=coef <= floor + 1e-13).argmin()
        gain = slope[rise] - slope[fall]
        if gain < 1e-3:
            break
        bend = K[rise, rise] + K[fall, fall] - 2 * K[rise, fall]
        amount = min(ceiling[rise] - coef[rise], coef[fall] - floor[fall])
        if bend > 0:
            amount = min(amount, gain / bend)
        coef[[rise, fall]] += [amount, -amount]
    alpha = np.abs(coef)
    on_margin = np.logical_and(alpha > 1e-8, alpha < C - 1e-8)
    b = slope[on_margin].mean()
    return alpha, b


def decision_function(K_new, y, alpha, b):
    return K_new.dot(y * alpha) + b
