def score_gradient(p, y):
    return (p - y) / len(y) ** 2
