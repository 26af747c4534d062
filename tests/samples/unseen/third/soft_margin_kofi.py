def dot(u, v):
    return sum(p * q for p, q in zip(u, v))


def fit_soft_margin(X, y, C):
    rows = X.tolist()
    t = y.tolist()
    n = len(rows)
    gram = [[dot(p, q) for q in rows] for p in rows]
    a = [0.0] * n
    F = [-v for v in t]

    def room(k, direction):
        return C - a[k] if t[k] * direction > 0 else a[k]

    for _ in range(20000):
        up = min((k for k in range(n) if room(k, 1) > 1e-12), key=F.__getitem__)
        low = max((k for k in range(n) if room(k, -1) > 1e-12), key=F.__getitem__)
        gap = F[low] - F[up]
        if gap < 1e-3:
            break
        eta = gram[up][up] + gram[low][low] - 2 * gram[up][low]
        step = min(room(up, 1), room(low, -1))
        if eta > 1e-12:
            step = min(step, gap / eta)
        a[up] += t[up] * step
        a[low] -= t[low] * step
        F = [f + step * (p - q) for f, p, q in zip(F, gram[up], gram[low])]
    w = [sum(a[k] * t[k] * rows[k][c] for k in range(n)) for c in range(len(rows[0]))]
    return a, w, -(F[up] + F[low]) / 2
