def fit_ridge(X, y, lam):
    """Coordinate descent."""
    means = X.mean(axis=0)
    columns = (X - means).T.tolist()
    n = len(y)
    w = [0.0] * len(columns)
    b = 0.0
    res = y.tolist()
    for sweep in range(4000):
        shift = sum(res) / n
        b += shift
        res = [r - shift for r in res]
        moved = abs(shift)
        for j, col in enumerate(columns):
            sq = sum(v * v for v in col) / n
            new = (sum(v * r for v, r in zip(col, res)) / n + sq * w[j]) / (sq + lam)
            delta = new - w[j]
            res = [r - delta * v for v, r in zip(col, res)]
            w[j] = new
            moved = max(moved, abs(delta))
        if moved < 1e-7:
            break
    return w, b - sum(m * v for m, v in zip(means, w))
