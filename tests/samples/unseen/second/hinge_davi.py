def fit_hinge(X, y, C):
    amostras = list(zip(X.tolist(), y.tolist()))
    w = [0.0] * len(amostras[0][0])
    b = 0.0
    for epoca in range(1200):
        taxa = 1.0 / (epoca + 20)
        for x, rotulo in amostras:
            margem = rotulo * (sum(wj * xj for wj, xj in zip(w, x)) + b)
            if margem >= 1:
                w = [wj - taxa * wj for wj in w]
            else:
                w = [wj - taxa * (wj - C * rotulo * xj) for wj, xj in zip(w, x)]
                b += taxa * C * rotulo
    return w, b
