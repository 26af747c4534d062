def score_gradient(p, y):
    return p - y
