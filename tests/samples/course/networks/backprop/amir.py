import math


def gradients(X, y, W1, b1, w2, b2):
    n, d, h = len(X), len(W1), len(b1)
    dW1 = [[0.0] * h for _ in range(d)]
    db1, dw2, db2 = [0.0] * h, [0.0] * h, 0.0
    for x, label in zip(X, y):
        a = [math.tanh(b1[k] + sum(x[j] * W1[j][k] for j in range(d))) for k in range(h)]
        z = b2 + sum(a[k] * w2[k] for k in range(h))
        e = (1 / (1 + math.exp(-z)) - label) / n
        db2 += e
        for k in range(h):
            dw2[k] += e * a[k]
            back = e * w2[k] * (1 - a[k] ** 2)
            db1[k] += back
            for j in range(d):
                dW1[j][k] += back * x[j]
    return dW1, db1, dw2, db2
