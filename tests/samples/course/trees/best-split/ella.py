def best_split(X, y):
    n, total = len(y), sum(y)
    best = (2, 0, 0)
    for j in range(len(X[0])):
        rows = sorted(zip(X[:, j], y))
        ones = 0
        for k in range(1, n):
            ones += rows[k - 1][1]
            p, q = ones / k, (total - ones) / (n - k)
            score = (k * 2 * p * (1 - p) + (n - k) * 2 * q * (1 - q)) / n
            if score < best[0]:
                best = (score, j, (rows[k - 1][0] + rows[k][0]) / 2)
    return best[1], best[2]
