def initial_score(y):
    return y.mean()
