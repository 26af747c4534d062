import numpy as np


def resolve_dual(X, y, C):
    gram = X @ X.T
    diag = np.diag(gram)
    beta = np.zeros(len(y))
    teto = np.where(y > 0, C, 0.0)
    piso = teto - C
    grad = np.array(y, dtype=float)
    for _ in range(20000):
        i = np.argmax(np.where(beta < teto - 1e-12, grad, -np.inf))
        desce = beta > piso + 1e-12
        menor = grad[desce].min()
        if grad[i] - menor < 1e-3:
            break
        # escolha de segunda ordem, como na LIBSVM
        curva = np.maximum(diag[i] + diag - 2 * gram[i], 1e-12)
        dif = grad[i] - grad
        j = np.argmax(np.where(desce & (dif > 0), dif ** 2 / curva, -1))
        t = min(dif[j] / curva[j], teto[i] - beta[i], beta[j] - piso[j])
        beta[i] += t
        beta[j] -= t
        grad -= t * (gram[i] - gram[j])
    return beta * y, (grad[i] + menor) / 2


def fit_kernel_svm(K, y, C):
    return resolve_dual(K, y, C)


def decision_function(K_new, y, alpha, b):
    return K_new.dot(y * alpha) + b
