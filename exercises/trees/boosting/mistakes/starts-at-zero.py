def initial_score(y):
    return 0.0
